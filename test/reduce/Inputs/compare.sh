#!/bin/sh
# compare.sh LAUNCH KERNEL OPTION...: fails with 1 if the code disagrees with the interpreter, but only with these options.
launch=$1 kernel=$2
shift 2
waveloom run "$kernel" --launch "$launch" --output "$kernel.want" --on interpreter || exit 2
waveloom run "$kernel" --launch "$launch" --output "$kernel.got" "$@" || exit 2
cmp "$kernel.want" "$kernel.got" && exit 0
# If the usual code disagrees too, the kernel may store poison.
waveloom run "$kernel" --launch "$launch" --output "$kernel.usual" && cmp "$kernel.want" "$kernel.usual" || exit 3
exit 1
