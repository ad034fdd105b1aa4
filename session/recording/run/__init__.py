"""What ran: processes, their files and sites, calls, events and the values that were logged."""
