#!/bin/sh
# The devcontainer CLI runs this in place of Compose. When `up` fails, the CLI
# drops what Compose said, so this keeps it.
case " $* " in
*" up -d "*) exec 2>"$FR_COMPOSE_LOG" ;;
esac
if [ "$1" = compose ]; then
	exec "$FR_ENGINE_CLIENT" "$@"
fi
exec "$FR_ENGINE_COMPOSE" "$@"
