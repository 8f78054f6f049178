"""``python -m dys_framework`` is ``dys``."""

from dys_framework.cli import main

if __name__ == "__main__":
    main()
