"""Summaries of tables: arrays, data frames and series. Each library has its own reader."""
