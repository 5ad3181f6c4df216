#!/bin/sh
# Compiles and links like cc, against the sample runtime that is installed beside this script.
# MPIQ_SAMPLE_CC names another compiler, and -show prints the command without running it.
set -eu

root=$(dirname "$(dirname "$(readlink -f "$0")")")
link=no
stop=no
run='exec'
for argument; do
    shift
    case $argument in
    -show)
        run='echo' link=yes
        continue
        ;;
    -c | -S | -E | -M | -MM | -fsyntax-only) stop=yes ;;
    -*) ;;
    *) link=yes ;;
    esac
    set -- "$@" "$argument"
done
if [ $link = yes ] && [ $stop = no ]; then
    set -- "$@" -L"$root/lib/mpiq" -lmpiq_sample
    # Debuggers find these even after the program is stripped.
    for symbol in mpiq_registry MPIR_dll_name mpidbg_dll_locations; do
        set -- "$@" "-Wl,--export-dynamic-symbol=$symbol"
    done
fi
# shellcheck disable=SC2086 # the compiler may be several words
$run ${MPIQ_SAMPLE_CC:-cc} -I"$root/include/mpiq/sample" -pthread "$@"
