#!/bin/sh
# Installs the pinned agent programs into the folder given, and touches nothing outside it but npm's cache.
set -eu
command -v npm >/dev/null
mkdir -p "$1"
cp "$(dirname "$0")/package.json" "$1"
cd "$1"
rm -f installed
npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error

# Three of them unpack their binary in an install script, which also writes to the home folder: give it an empty one.
mkdir -p home
for script in @anthropic-ai/claude-code/install.cjs @xai-official/grok/bin/postinstall.js opencode-ai/postinstall.mjs; do
    env -i HOME="$PWD/home" PATH="$(dirname "$(node -p process.execPath)"):/usr/bin:/bin" npm_config_user_agent=npm/ \
        node "node_modules/$script" >/dev/null
done
rm -rf home
cp package.json installed
