#!/bin/sh
# compare.sh LAUNCH KERNEL [OPTION...]: fails with 1 if the code that the options give disagrees with the interpreter.
launch=$1 kernel=$2
shift 2
waveloom run "$kernel" --launch "$launch" --output "$kernel.want" --on interpreter || exit 2
waveloom run "$kernel" --launch "$launch" --output "$kernel.got" "$@" || exit 2
cmp "$kernel.want" "$kernel.got"
