#!/bin/sh
# Usage: check.sh SOCKET FILE
# Prints the verdict of each goal, and exits 0 on a pass, 1 on a failed gate and 2 otherwise.
set -eu

# Closing our side ends the conversation once the reply is written; -t is how long to wait for it.
reply=$(
    jq -nc --arg path "$2" --arg cwd "$PWD" \
        '{jsonrpc: "2.0", id: 1, method: "check", params: {path: $path, cwd: $cwd}}' |
        socat -t 3600 - "UNIX-CONNECT:$1"
) || exit 2

printf '%s\n' "${reply:-null}" | jq -r '
    .result // ("\(.error.message // "no reply")\n" | halt_error(2))
    | .goals[] | [.declaration_id, .kind, .verdict, .counterexample.call // empty] | join(" ")'

exit "$(printf '%s\n' "$reply" | jq '.result
    | if .incomplete != [] then 2 elif .ci_status == "pass" then 0 else 1 end')"
