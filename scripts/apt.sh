# shellcheck shell=bash
# What scripts/setup and scripts/install-packages need of apt. Everything is said on stderr.

has_apt() { command -v apt-get >/dev/null; }

can_be_root() { ((EUID == 0)) || command -v sudo >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

lists_are_fresh=false
refresh_package_lists() {
  if $lists_are_fresh; then return; fi
  as_root apt-get update -qq >&2 || echo "Going on with the package lists at hand." >&2
  lists_are_fresh=true
}

install_missing() {
  if ! has_apt; then
    echo "This is not Debian or Ubuntu. Install your system's equivalents of: $*" >&2
    return
  fi

  local package missing=()
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Missing packages: ${missing[*]}" >&2
  if ! can_be_root; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  refresh_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -q --no-install-recommends "${missing[@]}" >&2
}
