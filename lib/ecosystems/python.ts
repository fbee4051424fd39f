import type { Ecosystem } from "./ecosystem.ts";

export const python: Ecosystem = {
  hosts: ["pypi.org", "pypi.python.org", "files.pythonhosted.org"],
  caches: [
    ...[".cache/pip", ".cache/uv", ".local/share/uv/python", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts"],
    ".cache/pre-commit",
  ],
  macCaches: ["Library/Caches/pip", "Library/Caches/pypoetry/cache", "Library/Caches/pypoetry/artifacts"],
  settings: [
    { name: ".config/pip/pip.conf", variables: ["PIP_CONFIG_FILE"] },
    { name: ".pip/pip.conf" },
    { name: "Library/Application Support/pip/pip.conf" },
    { name: ".config/uv/uv.toml", variables: ["UV_CONFIG_FILE"] },
    { name: ".config/pypoetry/auth.toml", onlyCredentials: true },
    { name: "Library/Application Support/pypoetry/auth.toml", onlyCredentials: true },
  ],
  otherSettings: ["uv.toml", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"],
  variables: /^(PIP|UV|POETRY)(_|$)/i,
  movesTheHome: /^(PRE_COMMIT_HOME|(PIP|UV|POETRY)_CACHE_DIR)$/i,
};
