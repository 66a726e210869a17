# shellcheck shell=sh
# Sets $cache to the directory that keeps fetched and built programs from run to run.

# Root's servers run as another account, which cannot read root's home.
# shellcheck disable=SC2034 # for the scripts that source this
if [ "$(id -u)" = 0 ]; then
	cache=${FAIRSCHED_CACHE:-/var/cache/fairsched}
else
	cache=${FAIRSCHED_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fairsched}
fi
