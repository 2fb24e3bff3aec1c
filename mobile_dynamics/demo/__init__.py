"""The `demo` command: it starts the processes, records, compares and reports. All is private."""
