"""TFLite has no op that checks a program as it runs."""

from collections import Counter

from irtool.dialects import tf
from irtool.errors import counted
from irtool.ir import Diagnostic, Op, insert_before, report
from irtool.rewrite import can_retype, register_pass


@register_pass("tf-drop-checks")
def drop_all_checks(root: Op) -> bool:
    """Remove tf.Assert, tf.EnsureShape and tf.CheckNumerics, with one warning that counts them."""
    return drop_checks(root, (tf.Assert, tf.EnsureShape, tf.CheckNumerics))


def drop_checks(root: Op, kinds: tuple[type, ...]) -> bool:
    """Erase the ops of `kinds`, and tell of them in one warning, at the first. Tells whether there were any."""
    checks = [op for op in root.walk() if isinstance(op, kinds)]
    if checks:
        tally = ", ".join(f"{count} '{name}'" for name, count in Counter(op.op_name for op in checks).items())
        message = f"dropped {counted(len(checks), 'check')} that TFLite cannot make: {tally}"
        report(Diagnostic("warning", message, checks[0].location))
    for op in checks:
        for result in op.results:
            passed = op.operands[0]
            if not can_retype(result, passed.type):
                passed = insert_before(op, tf.Cast(passed).typed(result.type))
            result.replace_uses(passed)
        op.erase()
    return bool(checks)
