"""The subcommands of `railcert labels`."""
