"""All that is untrusted: networks, data tools and the `railcert` command."""

from controller.certificate import Sign, build_certificate

__all__ = ["Sign", "build_certificate"]
