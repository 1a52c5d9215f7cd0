"""`python -m higan`, which is also what a multi-process launcher runs."""

from higan.cli import main

if __name__ == "__main__":
    main()
