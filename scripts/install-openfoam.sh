#!/bin/sh
# Installs OpenFOAM 2412 from conda-forge (1.1 GB), ready for `wmake libso`.
# Usage: scripts/install-openfoam.sh [FOLDER]    The default folder is $PHYSFEAT_OPENFOAM.
set -eu

folder=${1:-${PHYSFEAT_OPENFOAM:-}}
if [ -z "$folder" ]; then
    echo "Name a folder to install into, as an argument or in PHYSFEAT_OPENFOAM." >&2
    exit 2
fi
case $folder in /*) ;; *) folder=$PWD/$folder ;; esac

need() {
    command -v "$1" >/dev/null || { echo "$1 is not on PATH. Install it first." >&2; exit 1; }
}
need g++
need make

if [ ! -x "$folder/bin/simpleFoam" ]; then
    # micromamba would replace an environment that is already there.
    if [ -n "$(ls -A "$folder" 2>/dev/null)" ]; then
        echo "$folder holds other files. Name a new or empty folder." >&2
        exit 1
    fi
    need micromamba
    [ ! -d "$folder" ] || rmdir "$folder"
    micromamba create --yes --quiet --prefix "$folder" \
        --override-channels --channel conda-forge openfoam=2412
fi

# As packaged, wmake finds neither the headers nor a compiler: it builds nothing and exits 0.
[ -e "$folder/src" ] || ln -s include/OpenFOAM-2412/src "$folder/src"
cat >"$folder/activate.sh" <<'END'
# Source this file in bash to use OpenFOAM.
export CONDA_PREFIX="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
. "$CONDA_PREFIX/etc/conda/activate.d/openfoam_activate.sh"
export GXX=g++ PATH="$CONDA_PREFIX/bin:$PATH"
END

echo "OpenFOAM is ready. For physfeat:  export PHYSFEAT_OPENFOAM='$folder'"
echo "For wmake and the solvers in bash:  . '$folder/activate.sh'"
