#!/bin/sh
# The devcontainer CLI runs this in place of docker. It labels the images that
# the CLI builds, and keeps secrets off the command lines that the CLI writes:
# the CLI knows only placeholders, and docker reads the values from a pipe or
# from the environment.
case "$1 ${2-}" in
"compose "*) exec "${0%/*}/docker-compose" "$@" ;;
"ps "*) set -- "$@" ${FR_PS_FILTER:+"$FR_PS_FILTER"} ;;
"run "*) shift && set -- run ${FR_ID_FILE:+"--cidfile=$FR_ID_FILE"} "$@" ;;
"build "*) shift && eval "set -- build $FR_BUILD_OPTIONS \"\$@\"" ;;
"buildx build") shift 2 && eval "set -- buildx build $FR_BUILD_OPTIONS \"\$@\"" ;;
esac

# Without BuildKit, the CLI passes features through an image that has the same
# name in every build. Concurrent builds would install each other's features, so
# each build gets a name of its own.
common_name=dev_container_feature_content_temp

# Docker takes a variable in several spellings. These have it in one argument, and are split in two.
for argument; do
	shift
	case $argument in
	--env=*=fr-secret-*) set -- "$@" -e "${argument#--env=}" ;;
	-e=*=fr-secret-*) set -- "$@" -e "${argument#-e=}" ;;
	-e?*=fr-secret-*) set -- "$@" -e "${argument#-e}" ;;
	*) set -- "$@" "$argument" ;;
	esac
done

left=$#
lines_added=
while [ "$left" -gt 0 ]; do
	case "$1 ${2-}" in
	"-e "*=fr-secret-on-a-line | "--env "*=fr-secret-on-a-line)
		[ -n "$lines_added" ] || set -- "$@" --env-file=/dev/fd/8
		lines_added=yes
		shift 2
		left=$((left - 2))
		;;
	"-e "*=fr-secret-in-the-environment | "--env "*=fr-secret-in-the-environment)
		set -- "$@" -e "${2%%=*}"
		shift 2
		left=$((left - 2))
		;;
	"-t $common_name")
		set -- "$@" -t "$FR_FEATURE_IMAGE"
		shift 2
		left=$((left - 2))
		;;
	"-f "*/container-features/*)
		sed "s/^FROM $common_name /FROM $FR_FEATURE_IMAGE /" "$2" >"$2.fr" || exit
		set -- "$@" -f "$2.fr"
		shift 2
		left=$((left - 2))
		;;
	*)
		set -- "$@" "$1"
		shift
		left=$((left - 1))
		;;
	esac
done

case "$*" in *=fr-secret-on-a-line* | *=fr-secret-in-the-environment*)
	echo "error: the devcontainer CLI passed a secret in a way that fr does not know; upgrade fr, or install an older CLI" >&2
	exit 1
	;;
esac

eval "$FR_ENGINE_SET_UP"
# The CLI waits without end for the event of the container's start. It misses that if it subscribes too late, if the engine has no events,
# or if its one look at the container fails. So for as long as the CLI lives, a started container is announced again.
if [ "$1" = events ]; then
	(
		cd / || exit
		while sleep 3 && echo; do # the write fails once the CLI has ended
			started=$("$FR_ENGINE_CLIENT" ps --all --quiet --filter=status=running --filter=status=exited \
				"$FR_ID_FILTER" ${FR_PS_FILTER:+"$FR_PS_FILTER"})
			for id in $started; do printf '\n{"status": "start", "id": "%s"}\n' "$id"; done
		done
	) 2>/dev/null &
fi

# The CLI discards the output of the build that changes the user's id, so a file keeps it if that fails.
case "$*" in "build "*/updateUID.Dockerfile*)
	"$FR_ENGINE_CLIENT" "$@" >"$FR_DISCARDED_LOG" 2>&1 && rm "$FR_DISCARDED_LOG"
	exit
	;;
esac
exec "$FR_ENGINE_CLIENT" "$@" 8<<LIFECYCLE 9<<CONTAINER
$FR_LIFECYCLE_SECRETS
LIFECYCLE
$FR_CONTAINER_SECRETS
CONTAINER
