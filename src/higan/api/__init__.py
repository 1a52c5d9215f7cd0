"""The library's verbs, which the command line, the server and the lab all call."""
