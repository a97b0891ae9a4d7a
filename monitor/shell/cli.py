"""The trusted command. Exit status: 0 accepted or done, 1 rejected, 2 could not run (SRV-10)."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import msgspec

from monitor.judge import check
from monitor.policy import Policy, PolicyError
from monitor.shell import control
from monitor.shell.errors import ChannelError
from monitor.shell.keys import write_key
from monitor.shell.replay import Findings, replay
from monitor.shell.serve import serve


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    cv2.setNumThreads(1)
    try:
        status: int = options.run(options)
    except (ChannelError, PolicyError, OSError) as error:
        return _complain(error)
    return status


def _complain(error: Exception) -> int:
    print(f"railcert-monitor: {error}", file=sys.stderr)
    return 2


def _policy(options: Namespace) -> Policy:
    return Policy() if options.policy is None else Policy.load(options.policy)


def _check(options: Namespace) -> int:
    policy = _policy(options)
    return max(_check_file(path, policy, options.json) for path in options.files)


def _check_file(path: Path, policy: Policy, as_json: bool) -> int:
    try:
        with path.open("rb") as file:
            verdict = check(file.read(policy.limits.certificate_bytes + 1), policy)
    except OSError as error:
        return _complain(error)
    if as_json:
        print(json.dumps({"file": str(path)} | msgspec.to_builtins(verdict)))
    else:
        print(f"{path}: {'accepted' if verdict.accepted else 'rejected'}")
        for sign in verdict.signs:
            print(f"  {sign.label} at {sign.box}: {'accepted' if sign.accepted else 'rejected'}")
        if track := verdict.track:
            reach = "" if track.range_m is None else f", range {track.range_m} m"
            outcome = "accepted" if track.accepted else "rejected"
            print(f"  track: {outcome}, confidence {track.confidence:.3f}{reach}")
        for reason in verdict.reasons:
            print(f"  {reason}")
    return 0 if verdict.accepted else 1


def _replay(options: Namespace) -> int:
    report = replay(options.journal, None if options.policy is None else _policy(options))
    if options.json:
        print(json.dumps(msgspec.to_builtins(report)))
    else:
        print("NOT VERIFIED" if report.problems.count else "verified")
        for name, value in msgspec.structs.asdict(report).items():
            if isinstance(value, Findings):
                print(f"{name}: {value.count}", *value.first, sep="\n  ")
            else:
                print(f"{name.replace('_', ' ')}: {value}")
    return 1 if report.problems.count else 0


def _keygen(options: Namespace) -> int:
    write_key(options.file)
    return 0


def _control(request: Callable[[Namespace], control.Request]) -> Callable[[Namespace], int]:
    def run(options: Namespace) -> int:
        reply = control.ask(options.control, request(options))
        print(json.dumps(reply, indent=None if options.json else 2))
        return 0

    return run


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal()):
        raise ArgumentTypeError("expected HOST:PORT")
    return host.removeprefix("[").removesuffix("]"), int(port)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="railcert-monitor", description="The trusted safety monitor.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    shared: dict[str, dict[str, Any]] = {
        "--policy": {"metavar": "FILE", "help": "a TOML policy"},
        "--json": {"action": "store_true", "help": "report as JSON, one line each"},
        "--control": {"metavar": "PATH", "required": True, "help": "the control socket"},
    }

    def command(
        name: str, run: Callable[[Namespace], int], text: str, *flags: str
    ) -> ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.set_defaults(run=run)
        for flag in flags:
            sub.add_argument(flag, **shared[flag])
        return sub

    sub = command("check", _check, "check certificates", "--policy", "--json")
    sub.add_argument("files", metavar="FILE", nargs="+", type=Path)

    text = "serve a controller, and write directives as JSON lines"
    sub = command("serve", lambda options: serve(options, _policy(options)), text, "--policy")
    where = sub.add_mutually_exclusive_group(required=True)
    where.add_argument("--socket", metavar="PATH", help="listen on this Unix socket")
    where.add_argument("--tcp", metavar="HOST:PORT", type=_host_and_port, help="needs --key")
    sub.add_argument("--group", help="a group that may open the socket too")
    sub.add_argument("--key", metavar="FILE", help="the key that the controller must have")
    sub.add_argument("--state", metavar="FILE", help="keeps a hold across restarts")
    sub.add_argument("--journal", metavar="DIR", help="record everything here")
    sub.add_argument("--control", metavar="PATH", help="open a control socket")
    sub.add_argument("--control-group", metavar="GROUP", help="a group that may open it too")

    text = "verify and recompute a journal; with --policy, list what that would have changed"
    sub = command("replay", _replay, text, "--policy", "--json")
    sub.add_argument("journal", metavar="DIR", type=Path)

    command("keygen", _keygen, "write a new key").add_argument("file", metavar="FILE")

    flags = "--control", "--json"
    command("status", _control(lambda _: control.Status()), "show counters and latency", *flags)
    command("freeze", _control(lambda _: control.Freeze()), "keep the recent certificates", *flags)
    run = _control(lambda options: control.Release(options.who, options.why, options.seconds))
    sub = command("release", run, "end a hold, at slow speed for a time", *flags)
    sub.add_argument("--who", required=True)
    sub.add_argument("--why", required=True)
    sub.add_argument("--seconds", required=True, type=float)
    run = _control(lambda options: control.Region(options.box))
    sub = command("region", run, "set the part of the picture whose signs govern", *flags)
    sub.add_argument("box", metavar="EDGE", nargs=4, type=float, help="left top right bottom, 0..1")
    return parser
