"""Where the runs of a fit keep their progress."""


class Checkpoint:
    def part(self, name: str) -> "Checkpoint":
        return self
