"""`railcert explain`: a picture of the evidence behind a verdict."""

from pathlib import Path

import click
import msgspec

from controller.cli.options import EXISTING_FILE, OUTPUT_FILE, json_option, policy_option
from controller.common.errors import ExitStatus, InputError
from monitor import Policy, check
from monitor.decode.certificate import RefusedError, decode


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, help="PNG, JPEG, PDF or SVG. [default: FILE.png]")
@policy_option
@json_option
def explain(file: Path, output: Path | None, policy: Policy, as_json: bool) -> None:
    """Draw a certificate's contours, angles, votes, range, zone and reasons."""
    from controller.report.evidence import draw_evidence

    # The whole name is kept, so that frame.msgpack does not overwrite frame.png.
    output = output or file.with_name(f"{file.name}.png")
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf", ".svg"):
        raise InputError(f"{output}: name a .png, .jpg, .pdf or .svg file")
    with file.open("rb") as stream:
        data = stream.read(policy.limits.certificate_bytes + 1)
    verdict = check(data, policy)
    try:
        certificate = decode(data, policy.limits)
    except RefusedError:
        certificate = None
    output.parent.mkdir(parents=True, exist_ok=True)
    draw_evidence(file.name, certificate, verdict, policy).savefig(output)
    if as_json:
        click.echo(msgspec.json.encode({"picture": str(output), "verdict": verdict}))
    else:
        click.echo(f"{'accepted' if verdict.accepted else 'rejected'}: see {output}")
        click.echo("".join(f"  {reason}\n" for reason in verdict.reasons), nl=False)
    raise SystemExit(ExitStatus.DONE if verdict.accepted else ExitStatus.REJECTED)
