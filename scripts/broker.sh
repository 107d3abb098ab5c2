#!/bin/sh
# Runs the RabbitMQ in $RABBITMQ on loopback, with all its files in a folder, until standard input
# ends: broker.sh FOLDER AMQP-PORT NODE-PORT EPMD-PORT
set -eu
export HOME=$1 PATH="$RABBITMQ/bin:$PATH" CONDA_PREFIX=$RABBITMQ LC_ALL=C.UTF-8
export RABBITMQ_CONFIG_FILE=$1/rabbitmq.conf RABBITMQ_ADVANCED_CONFIG_FILE=$1/advanced.config
export RABBITMQ_MNESIA_BASE=$1/data RABBITMQ_LOG_BASE=$1/log RABBITMQ_ENABLED_PLUGINS_FILE=$1/plugins
export RABBITMQ_NODENAME=backtrail@localhost RABBITMQ_DIST_PORT=$3 ERL_EPMD_PORT=$4 ERL_EPMD_ADDRESS=127.0.0.1
printf 'listeners.tcp.1 = 127.0.0.1:%s\ndistribution.listener.interface = 127.0.0.1\n' "$2" >"$1/rabbitmq.conf"
[ -f "$1/plugins" ] || echo '[].' >"$1/plugins"
[ -f "$1/advanced.config" ] || echo '[].' >"$1/advanced.config"

# Both run in this script's own process group, which goes as one.
[ "${OWN_GROUP:-}" ] || OWN_GROUP=yes exec setsid --wait sh "$0" "$@"
epmd &
rabbitmq-server >"$1/console" 2>&1 </dev/null &
cat >/dev/null
kill -KILL 0
