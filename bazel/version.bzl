"""The release. deploy/spack, deploy/conda and docs/install.md repeat it in the archive's name."""

VERSION = "1.1.0"
