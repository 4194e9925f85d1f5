"""The public `Project`. Serving a page is added here, because web/ lies above the facade that it uses."""

from .project import ProjectBase


class Project(ProjectBase):
    __doc__ = ProjectBase.__doc__

    def review(
        self,
        *,
        selector: str | None = None,
        person: str | None = None,
        port: int = 0,
        browser: bool = True,
        count: int | None = None,
        seed: int | None = None,
        events: bool | None = None,
    ) -> None:
        from .web.live_search import ReviewOptions
        from .web.server import serve_review

        with self._open():  # so that what is wrong with the folder is said as by any command
            serve_review(self.folder, self._target, ReviewOptions(selector, person, count, seed, events), port, browser)
