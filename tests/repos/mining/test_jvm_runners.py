"""Maven and Gradle, really run as proposed. Debian's packages stand in for Maven Central."""

from pathlib import Path

import pytest

from perf import exercism
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import project_in
from tests.project import write_lines
from tests.repository import lay

pytestmark = pytest.mark.slow

DEBIANS_REPOSITORY = Path("/usr/share/maven-repo")
PLUGINS = ("clean", "resources", "compiler", "surefire")
# The test is in one module, and the answer in another.
SOURCES = {
    ".java-version": "21\n",
    "calc/src/main/java/calc/Calc.java": "package calc;\n"
    "public class Calc { public static int two() { return BODY; } }\n",
    "app/src/test/java/app/CalcTest.java": """\
package app;

import org.junit.jupiter.api.*;

class CalcTest {
    @Test void isPositive() { Assertions.assertTrue(calc.Calc.two() > 0); }
    @Test void isTwo() { Assertions.assertEquals(2, calc.Calc.two(), "not two"); }
}
""",
}
# A JVM that lives for seconds spends most of them on compiling and verifying itself.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none"
POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <artifactId>{}</artifactId>
  {}
</project>
"""
OWN = "<groupId>own</groupId><version>1</version>"
PARENT = f"<parent>{OWN}<artifactId>all</artifactId></parent>"
ALL = f"""{OWN}
  <packaging>pom</packaging>
  <modules><module>calc</module><module>app</module></modules>
  <properties>
    <maven.compiler.source>21</maven.compiler.source>
    <maven.compiler.target>21</maven.compiler.target>
  </properties>
  <build><plugins>PLUGINS</plugins></build>"""
APP = f"""{PARENT}
  <dependencies>
    <dependency>{OWN}<artifactId>calc</artifactId></dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId>
      <version>debian</version><scope>test</scope>
    </dependency>
  </dependencies>"""
MAVEN = {
    "pom.xml": POM.format("all", ALL),
    "calc/pom.xml": POM.format("calc", PARENT),
    "app/pom.xml": POM.format("app", APP),
    ".mvn/jvm.config": f"{QUICK_START}\n",
    ".mvn/maven.config": "--settings=.mvn/settings.xml\n--lax-checksums\n",
    ".mvn/settings.xml": "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf>"
    "<url>REGISTRY</url></mirror></mirrors></settings>\n",
}
GRADLE = {
    "gradle.properties": f"org.gradle.jvmargs={QUICK_START}\n",
    "settings.gradle": "include 'calc', 'app'\n",
    "calc/build.gradle": "plugins { id 'java-library' }\n",
    "app/build.gradle": """\
plugins { id 'java' }
repositories { maven { url = 'REGISTRY'; allowInsecureProtocol = true } }
dependencies {
    implementation project(':calc')
    testImplementation 'org.junit.jupiter:junit-jupiter-api:debian'
    testRuntimeOnly 'org.junit.jupiter:junit-jupiter-engine:debian'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher:debian'
}
test { useJUnitPlatform() }
""",
}


def debians_plugins():
    """Name the release of each that Debian has. Its other versions only lead to that one."""
    plugins = ""
    for name in PLUGINS:
        artifact = f"maven-{name}-plugin"
        jars = list(DEBIANS_REPOSITORY.glob(f"org/apache/maven/plugins/{artifact}/*/*.jar"))
        if not jars or not (DEBIANS_REPOSITORY / "org/junit/jupiter").is_dir():
            pytest.skip("it needs Debian's Maven plugins and JUnit; .ci/run installs them")
        version = jars[0].parent.name
        plugins += (
            f"<plugin><artifactId>{artifact}</artifactId><version>{version}</version></plugin>"
        )
    return plugins


@pytest.mark.parametrize("build", [MAVEN, GRADLE], ids=["Maven", "Gradle"])
def test_a_proposal_passes_a_right_edit_and_names_the_test_that_fails(tmp_path, file_server, build):
    plugins = debians_plugins()
    (tmp_path / "registry").symlink_to(DEBIANS_REPOSITORY)
    for path, text in (SOURCES | build).items():
        filled = text.replace("PLUGINS", plugins).replace("REGISTRY", f"{file_server}/registry")
        lay(tmp_path / "repo/backend", {path: filled.replace("BODY", "3")})
        lay(tmp_path / "solved/backend", {path: filled.replace("BODY", "2")})
    recipe = next(proposals(project_in(tmp_path / "repo")))
    sample = {"id": "two", "repo": "repo", "prompt": "Give 2.", "reference": "solved"}
    (result,) = exercism.judged(write_lines(tmp_path / "samples.jsonl", [sample | recipe.fields()]))
    assert result.reference.passed, result.reference.detail
    assert result.stub.status == "failed"
    assert result.stub.detail.startswith("1 test failed\napp.CalcTest::isTwo")
    assert "not two" in result.stub.detail
