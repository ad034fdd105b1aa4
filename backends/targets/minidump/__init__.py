"""Minidumps, as Windows, Breakpad and Crashpad write them. The layouts are minidumpapiset.h's."""
