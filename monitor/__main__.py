"""`python -m monitor` is `railcert-monitor` (SRV-10)."""

from monitor.tools.cli import main

raise SystemExit(main())
