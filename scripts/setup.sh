#!/usr/bin/env bash
# Installs the programs that a make target needs, unless they are there already.
#
#   scripts/setup.sh run|test|race|newer|lint|bench ...
#
# Packages come from Homebrew, apt or conda-forge, whichever is usable first;
# SNAPUP_INSTALLER=brew|apt|conda chooses one. conda-forge packages go to .tools/.
set -euo pipefail
cd "$(dirname "$0")/.."

golangci_lint_version=2.15.0
oldest_node=26
oldest_redis=7
tools=$PWD/.tools

# Packages put servers in these folders without adding them to PATH. Keep the list the same as in
# internal/dev/localstack/find.go.
PATH=$PATH:/usr/sbin:/usr/local/sbin:/usr/libexec:/opt/homebrew/bin:/usr/local/bin:/home/linuxbrew/.linuxbrew/bin
PATH=$PATH:/opt/homebrew/opt/mysql@8.4/bin:/usr/local/opt/mysql@8.4/bin

say() { echo "setup: $*" >&2; }
fail() { say "$@"; exit 1; }

# Prints the path of the first of the given programs that is installed.
locate() {
	local program candidate
	for program in "$@"; do
		for candidate in "$program" "$tools"/*/bin/"$program"; do
			if command -v "$candidate"; then return; fi
		done
	done
	return 1
}
have() { locate "$@" >/dev/null; }

may_use_apt() {
	have apt-get || return 1
	[ "$(id -u)" = 0 ] || { have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; }
}

usable_installer() {
	if have brew; then echo brew
	elif may_use_apt; then echo apt
	elif have micromamba mamba conda; then echo conda
	else echo none
	fi
}

apt_get() {
	local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Dpkg::Use-Pty=0 --no-install-recommends "$@")
	if [ "$(id -u)" = 0 ]; then "${command[@]}"; else sudo "${command[@]}"; fi
}

apt_updated=
from_apt() {
	say "installing $* with apt"
	[ -n "$apt_updated" ] || apt_get update
	apt_updated=yes
	apt_get install "$@" >&2
}

from_conda() {
	local name=$1 conda
	shift
	conda=$(locate micromamba mamba conda) ||
		fail "$name comes from conda-forge: install micromamba or conda, then run this again"
	say "installing ${*: -1} from conda-forge into .tools/$name"
	"$conda" create --yes --quiet --prefix "$tools/$name" --override-channels --channel conda-forge "$@" >&2
}

# install NAME APT BREW CONDA installs one program. The last three arguments are its packages for each installer,
# with - for an installer that has none.
install() {
	local name=$1 apt=$2 brew=$3 conda=$4
	: "${SNAPUP_INSTALLER:=$(usable_installer)}"
	# shellcheck disable=SC2086 # A list of packages is split on purpose.
	case $SNAPUP_INSTALLER in
	apt) from_apt $apt ;;
	brew)
		say "installing $brew with Homebrew"
		brew install $brew >&2
		;;
	conda)
		[ "$conda" != - ] || fail "$name is missing and conda-forge has none: install it, then run this again"
		from_conda "$name" $conda
		;;
	none)
		fail "$name is missing, and there is no Homebrew, apt (as root or with sudo) or conda to get it from:" \
			"install it, then run this again"
		;;
	*) fail "SNAPUP_INSTALLER is '$SNAPUP_INSTALLER': use brew, apt or conda" ;;
	esac
}

need_redis() {
	[ -z "${SNAPUP_REDIS_SERVER:-}" ] || return 0
	have redis-server valkey-server || install redis redis-server redis redis-server
	local server major
	server=$(locate redis-server valkey-server)
	major=$("$server" --version | sed -E 's/.* v=([0-9]+).*/\1/')
	[ "$major" -ge $oldest_redis ] ||
		fail "$server is version $major, and Snapup needs Redis $oldest_redis or newer:" \
			"upgrade it, or set SNAPUP_REDIS_SERVER to a newer one"
}

need_mysql() {
	[ -z "${SNAPUP_MYSQL_SERVER:-}" ] || return 0
	# Debian's core packages are the server without a system service.
	have mariadbd mysqld || install mysql "mariadb-server-core mariadb-client-core" mariadb mysql-server=8.4
}

# These go one level deeper than .tools/*/bin, where the usual search for a server would find them.
need_newer_servers() {
	local name=servers/newer
	if [ ! -x "$tools/$name/bin/redis-server" ] || [ ! -x "$tools/$name/bin/mysqld" ]; then
		from_conda $name redis-server=8.8 mysql-server=8.4
	fi
}

need_chromium() {
	have chromium chromium-browser google-chrome \
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
		"/Applications/Chromium.app/Contents/MacOS/Chromium" ||
		install chromium "chromium fonts-wqy-microhei" "--cask google-chrome" -
}

# The benchmark's gateway baseline is optional, because only apt has nginx's Lua module ready to use.
need_gateway() {
	[ ! -e /usr/lib/nginx/modules/ngx_http_lua_module.so ] || [ ! -e /usr/share/lua/5.1/nginx/redis.lua ] || return 0
	: "${SNAPUP_INSTALLER:=$(usable_installer)}"
	if [ "$SNAPUP_INSTALLER" != apt ] || ! from_apt nginx libnginx-mod-http-lua lua-nginx-redis; then
		say "the benchmark will leave out its gateway baseline, which needs Debian's packages" \
			"nginx, libnginx-mod-http-lua and lua-nginx-redis"
	fi
}

# Go's race detector and the model checker both need one.
need_c_compiler() { have "$(go env CC)" || install gcc "gcc libc6-dev" gcc -; }

# Each version of golangci-lint reports different findings, so the project installs one fixed version for itself.
# It is built here, because it cannot read the code of a newer Go than the one that built it.
need_golangci_lint() {
	[ -z "${GOLANGCI_LINT:-}" ] || return 0
	local name=golangci-lint-$golangci_lint_version
	if [ ! -x "$tools/$name/bin/golangci-lint" ]; then
		say "building golangci-lint $golangci_lint_version into .tools/$name"
		GOBIN=$tools/$name/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version
	fi
	ln -sf "$name/bin/golangci-lint" "$tools/golangci-lint"
}

# Debian's Node.js is too old.
need_node() {
	have node || from_conda node "nodejs>=$oldest_node"
	local node major
	node=$(locate node)
	major=$("$node" --version | sed -E 's/v([0-9]+).*/\1/')
	[ "$major" -ge $oldest_node ] || fail "$node is version $major, and the linter and the tests need Node.js $oldest_node or newer"
}

[ $# -gt 0 ] || fail "say what to set up for: run, test, race, newer, lint or bench"
have go || fail "Go is missing: install the version that go.mod names, from https://go.dev/dl/"

for purpose in "$@"; do
	case $purpose in
	run)
		[ -n "${SNAPUP_REDIS_URL:-}" ] || need_redis
		[ -n "${SNAPUP_MYSQL_DSN:-}" ] || need_mysql
		;;
	test)
		need_redis
		need_mysql
		need_chromium
		need_node
		have docker-compose || install docker-compose docker-compose docker-compose docker-compose
		have nginx || install nginx nginx nginx nginx
		have mariadb-dump mysqldump || install mysql-client mariadb-client mariadb mysql-client=8.4
		have wrk || install wrk wrk wrk wrk
		have curl || install curl curl curl curl
		have jq || install jq jq jq jq
		have soffice /Applications/LibreOffice.app/Contents/MacOS/soffice ||
			install libreoffice libreoffice-calc "--cask libreoffice" -
		have spin || install spin spin spin -
		need_c_compiler
		;;
	race) need_c_compiler ;;
	newer) need_newer_servers ;;
	lint)
		need_golangci_lint
		need_node
		have shellcheck || install shellcheck shellcheck shellcheck shellcheck
		;;
	bench)
		need_redis
		need_mysql
		have wrk || install wrk wrk wrk wrk
		need_gateway
		;;
	*) fail "'$purpose' is not one of run, test, race, newer, lint and bench" ;;
	esac
done
