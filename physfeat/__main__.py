"""`python -m physfeat`."""

from physfeat.cli.process import start

if __name__ == "__main__":
    start()
