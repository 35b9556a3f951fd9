from functools import cached_property
from threading import Barrier, Thread

from qaproject.common.threads import share_the_interpreter


def test_two_objects_work_out_a_cached_property_at_the_same_time():
    both_are_computing = Barrier(2, timeout=10)

    class Call:
        @cached_property
        def place(self):
            return both_are_computing.wait()

    share_the_interpreter()
    huge, small = Call(), Call()
    Thread(target=lambda: huge.place).start()
    assert small.place in (0, 1)
