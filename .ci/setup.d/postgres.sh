# A PostgreSQL server on loopback, for the tests of a team's ledger. It stops when
# the shell that sourced this ends.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
	apt_install postgresql
fi
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
postgres_data=$(mktemp -d /tmp/docket-postgres.XXXXXX)
postgres_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
postgres_as=()
if [ "$(id -u)" = 0 ]; then # it refuses to run as root
	chown postgres "$postgres_data"
	postgres_as=(runuser -u postgres --)
fi
postgres_do() { (cd / && "${postgres_as[@]}" "$postgres_bin/$1" -D "$postgres_data" "${@:2}" >/dev/null); }

postgres_do initdb --username=docket --auth=trust --encoding=UTF8 --no-locale --no-sync
postgres_do pg_ctl start --wait --log="$postgres_data/server.log" \
	-o "-h 127.0.0.1 -p $postgres_port -k $postgres_data -c max_connections=300"
trap 'postgres_do pg_ctl stop --mode=immediate; rm -rf "$postgres_data"' EXIT
export DOCKET_TEST_POSTGRES="postgres://docket@127.0.0.1:$postgres_port/postgres?sslmode=disable"
