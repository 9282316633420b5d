"""Ships the top-level task files and vector manifest inside the package. Metadata is in pyproject.toml."""

from setuptools import find_packages, setup

SHIPPED = {"hasoc_kit.shipped.tasks": "tasks", "hasoc_kit.shipped.embeddings": "embeddings"}

setup(
    packages=[*find_packages(include=["hasoc_kit*"]), *SHIPPED],
    package_dir=SHIPPED,
    include_package_data=False,
    package_data={
        "hasoc_kit": ["py.typed", "report/assets/*"],
        "hasoc_kit.shipped.tasks": ["*.toml", "sample/*"],
        "hasoc_kit.shipped.embeddings": ["manifest.toml"],
    },
)
