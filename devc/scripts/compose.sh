#!/bin/sh
# The devcontainer CLI runs this in place of Compose. When `up` fails, the CLI
# discards Compose's error output, so this script saves it to a file.
eval "$FR_ENGINE_SET_UP"
case " $* " in
*" up -d "*) exec 2>"$FR_DISCARDED_LOG" ;;
esac
if [ "$1" = compose ]; then
	exec "$FR_ENGINE_CLIENT" "$@"
fi
exec "$FR_ENGINE_COMPOSE" "$@"
