from stumpwise.app.api.counters import N_SLOTS, Counters, counter_file


def add(counters, name, amount):
    counters.series(name, otherwise="other", spare=1)[3] += amount


def test_processes_add_up_and_a_restart_loses_nothing():
    with counter_file(2) as file:
        first, second = Counters(file.fileno(), 0), Counters(file.fileno(), 1)
        add(first, "a", 1)
        add(second, "b", 10)
        add(second, "a", 100)
        restarted = Counters(file.fileno(), 1)
        add(restarted, "a", 1000)
        add(restarted, "c", 5)
        assert {name: each[3] for name, each in first.totals().items()} == {
            "a": 1101,
            "b": 10,
            "c": 5,
        }


def test_names_past_the_room_are_still_counted():
    with counter_file(2) as file:
        counters = Counters(file.fileno(), 0)
        for number in range(N_SLOTS + 50):
            add(counters, str(number), 1)
        totals = counters.totals()
        assert (len(totals), totals["other"][3]) == (N_SLOTS, 51)
