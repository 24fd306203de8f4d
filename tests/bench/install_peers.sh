#!/bin/sh
# Installs the peers and test pages in $PEERBENCH_WORK. Needs chromium, node 20, npm, uv, apt-get.
set -eu
work=${PEERBENCH_WORK:-$HOME/.cache/peerbench}
mkdir -p "$work/peers" "$work/pages"
cd "$work"
uv venv -q --allow-existing --python 3.11 peers/bu-venv
uv pip install -q -p peers/bu-venv --compile-bytecode browser-use==0.13.14
cd peers
[ -f package.json ] || echo '{"private": true}' > package.json
# No install scripts: swagger-ui-dist depends on an install-analytics package.
npm install --ignore-scripts --no-audit --no-fund --no-package-lock --save-exact \
  @playwright/mcp@0.0.83 chrome-devtools-mcp@1.11.0 agent-browser@0.41.2 \
  swagger-ui-dist@5.36.0 todomvc@0.1.1 gpt-tokenizer@4.1.2
chmod +x node_modules/agent-browser/bin/agent-browser-linux-*
cd ../pages
apt-get download python3.11-doc libjs-jquery libjs-underscore sqlite3-doc git-doc bash-doc
for deb in *.deb; do dpkg -x "$deb" debroot; done
