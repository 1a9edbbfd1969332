"""Installs a Node project with its own package manager, and tests it with its own runner."""

import re

from .base import REPORT, TESTS, Project, Recipe

SIGNS = r"package\.json"
_USUAL_NODE = 22


def propose(project: Project) -> Recipe:
    manifest = "package.json"
    packages = project.table(manifest, "dependencies") | project.table(manifest, "devDependencies")
    pinned = re.match(r"v?(\d+)", project.text(".nvmrc") or project.text(".node-version"))
    tools = [f"nodejs={pinned[1] if pinned else _USUAL_NODE}"]
    if "vitest" in packages:
        run = f"npx vitest run {TESTS} --reporter=junit --outputFile={REPORT}"
    elif "jest" in packages:
        tools.append("npm:jest-junit@16.0.0")
        run = (
            f"JEST_JUNIT_OUTPUT_FILE={REPORT} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true npx jest "
            f'{TESTS} --reporters=default --reporters="$CONDA_PREFIX/node_modules/jest-junit"'
        )
    elif "mocha" in packages:
        run = f"npx mocha {TESTS} --reporter=xunit --reporter-option=output={REPORT}"
    elif "node --test" in str(project.table(manifest, "scripts").get("test", "node --test")):
        run = f"node --test --test-reporter=junit --test-reporter-destination={REPORT} {TESTS}"
    else:
        run = "npm test"
    language = "typescript" if "tsconfig.json" in project.paths else "javascript"
    setup = _node_setup(project) if packages else ""
    return Recipe(language, tools, setup, run, REPORT if REPORT in run else "")


def _node_setup(project: Project) -> str:
    manager = str(project.table("package.json").get("packageManager"))
    pinned = re.match(r"(pnpm|yarn)@(\d+)", manager)
    if "pnpm-lock.yaml" in project.paths or "pnpm-workspace.yaml" in project.paths:
        # One release serves each major version. Behind a mirror, it cannot switch to another.
        stay = "--config.manage-package-manager-versions=false"
        return f"npx --yes pnpm@{pinned[2] if pinned else 10} install {stay}"
    if "__metadata:" in project.text("yarn.lock"):
        return "YARN_NODE_LINKER=node-modules npx --yes --package=@yarnpkg/cli-dist yarn install"
    if "yarn.lock" in project.paths:
        return "npx --yes yarn@1 install"
    return "npm ci" if "package-lock.json" in project.paths else "npm install"
