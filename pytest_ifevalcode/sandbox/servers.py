"""The servers that a sample can ask for with `services`: how each is installed and started."""

from dataclasses import dataclass

from ..core.jobs import Toolchain
from ..core.workspaces import Workspace


@dataclass(frozen=True)
class Server:
    """A database server. Its commands run in a new folder, which starts as a copy of `data/`."""

    toolchain: Toolchain
    """Its setup prepares `data/`, so that no job has to."""
    start: str
    ready: str
    """A command that succeeds once the server takes requests."""
    variables: dict[str, str]


# initdb refuses root, and nobody else may be able to enter root's cache folder. So it runs in
# a copy, whose programs are told their new place: a path as long as the one compiled into them.
_PREPARE_POSTGRESQL = """
    compiled=$(grep -aom1 "/[a-z/]*/${PWD##*/}" bin/initdb | head -n 1)
    template=/tmp/${compiled//?/X}
    top=$(mktemp -d "${template::${#compiled}}")
    trap 'rm -rf "$top"' EXIT
    cp -a bin lib share "$top"
    LC_ALL=C sed -i "s#$compiled#$top#g" "$top"/bin/{initdb,postgres}
    as_user=()
    if [ "$EUID" = 0 ]; then
        chown 65534 "$top"
        as_user=(chroot --userspec=65534:65534 /)
    fi
    "${as_user[@]}" "$top/bin/initdb" "$top/data" --username=postgres --auth=trust --no-sync \\
        --encoding=UTF8 --locale=C.UTF-8 --locale-provider=icu --icu-locale=en-US --wal-segsize=1
    cp -r "$top/data" data
    chmod -R a+rX data
"""
_PREPARE_MYSQL = """
    bin/mysqld --no-defaults --initialize-insecure --basedir="$PWD" --datadir="$PWD/data" \\
        --innodb-redo-log-capacity=8M --skip-log-bin --secure-file-priv=NULL
    chmod -R a+rX data
"""

# If two servers set one variable, the earlier of them here has it.
SERVERS = {
    "postgresql": Server(
        Toolchain("postgresql", conda=("postgresql ==18.6",), setup=_PREPARE_POSTGRESQL),
        start=(
            "postgres -D . -c fsync=off -c synchronous_commit=off -c full_page_writes=off "
            "-c timezone=UTC -c max_wal_size=256MB -c max_connections=200"
        ),
        ready="pg_isready",
        variables={
            "DATABASE_URL": "postgresql://postgres:postgres@127.0.0.1:5432/postgres",
            "PGHOST": "127.0.0.1",
            "PGPORT": "5432",
            "PGUSER": "postgres",
            "PGPASSWORD": "postgres",
            "PGDATABASE": "postgres",
        },
    ),
    "redis": Server(
        Toolchain("redis", conda=("redis-server ==8.8.0",), setup="mkdir data"),
        start="redis-server --save '' --bind 127.0.0.1 -::1",
        ready="redis-cli -e ping",
        variables={"REDIS_URL": "redis://127.0.0.1:6379/0"},
    ),
    "mysql": Server(
        Toolchain(
            "mysql", conda=("mysql-server ==9.6.0", "mysql-client ==9.6.0"), setup=_PREPARE_MYSQL
        ),
        start=(
            'mysqld --no-defaults --datadir="$PWD" --bind-address=127.0.0.1 --mysqlx=off '
            "--innodb-redo-log-capacity=8M --innodb-flush-log-at-trx-commit=0 --skip-log-bin "
            "--innodb-use-native-aio=off --secure-file-priv=NULL"
        ),
        ready="mysql --user=root --execute='create database if not exists test'",
        variables={
            "DATABASE_URL": "mysql://root@127.0.0.1:3306/test",
            "MYSQL_URL": "mysql://root@127.0.0.1:3306/test",
            "MYSQL_HOST": "127.0.0.1",
        },
    ),
    "mongodb": Server(
        Toolchain("mongodb", conda=("mongodb ==8.3.7",), setup="mkdir data"),
        start="mongod --dbpath . --nounixsocket --wiredTigerCacheSizeGB 0.25",
        ready=": < /dev/tcp/127.0.0.1/27017",
        variables={"MONGODB_URL": "mongodb://127.0.0.1:27017/test"},
    ),
}

# This script prints a line once the server is ready, or else the end of its log.
_SCRIPT = """
    cd "$(mktemp -d /tmp/.{name}.XXXXXX)"
    cp -r @{{{name}}}/data data  # MySQL overlooks the files of a folder whose own name is hidden
    cd data
    chmod 700 .
    @{{{name}}}/bin/{start} &> ../log &
    until ({ready}) &> /dev/null; do
        kill -0 $! 2> /dev/null || {{ tail -n 8 ../log >&2; exit 1; }}
        sleep 0.03
    done
    echo ready
    wait
"""


def servers_of(workspace: Workspace) -> dict[str, Server]:
    services = workspace.environment.services
    return {name: server for name, server in SERVERS.items() if name in services}


def server_variables(workspace: Workspace) -> dict[str, str]:
    """Return the variables that tell a job where its servers are."""
    variables: dict[str, str] = {}
    for server in servers_of(workspace).values():
        variables = server.variables | variables
    return variables


def script_of(name: str, server: Server) -> str:
    """Return the bash script with which the supervisor starts a server."""
    return _SCRIPT.format(name=name, start=server.start, ready=server.ready)
