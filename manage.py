#!/usr/bin/env python
from qaproject.cli import main

if __name__ == "__main__":
    main()
