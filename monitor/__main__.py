"""`python -m monitor` is `railcert-monitor` (SRV-10)."""

from monitor.shell.cli import main

raise SystemExit(main())
