"""The Price List's indexes: which services and regions there are, and each offer's version."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple, Unpack

import streamparse as sp
from streamparse.aws.cache import Cache, Entry
from streamparse.aws.errors import NotCached, OfferError, OfferWarning, SelectionError, unknown
from streamparse.aws.options import Options, check_options
from streamparse.aws.places import ALL, Regions, to_download
from streamparse.aws.urls import Site

# Where a stale result will do, an endpoint that does not answer must not hold up a start.
_IMPATIENT: dict[str, Any] = {"timeout": 5, "retries": 1}


class OfferFile(NamedTuple):
    url: str
    version: str | None  # changes whenever the file does; None where that is unknown


class Catalog:
    """The indexes, as the options allow them to be read, each once."""

    def __init__(self, options: Options) -> None:
        check_options(options)
        self.cache = Cache(options.get("cache", True))
        self.offline = options.get("offline", False)
        self.stale_ok = options.get("stale_ok", False)
        self._endpoint = options.get("endpoint")
        self._session = options.get("session")
        self._indexes: dict[str, dict[str, str] | None] = {}

    def site(self, region: str | None) -> Site:
        return Site(region, self._endpoint)

    def services(self, site: Site) -> list[str]:
        index = self._index(site.service_index(), "$.offers.*.offerCode", "the list of services")
        if index is None:
            raise OfferError("the endpoint has no index of services: is it a Price List mirror?")
        return sorted(index)

    def regions(self, site: Site, service: str) -> list[str]:
        index = self._region_index(site, service)
        if index is None:
            self._check_service(site, service)
            raise OfferError(f"the endpoint has no region index for {service}: name the regions")
        return sorted(index)

    def expand(self, service: str, region: Regions) -> list[str]:
        """The regions to download, with "all" spelt out."""
        regions: list[str] = []
        for name in to_download(region):
            regions += self.regions(self.site(name), service) if name == ALL else [name]
        return list(dict.fromkeys(regions))

    def locate(self, service: str, region: str) -> OfferFile:
        site = self.site(region)
        index = self._region_index(site, service)
        if index is None:
            # A mirror may have nothing but the current files.
            url = site.offer(service, region)
            return OfferFile(url, self._etag(site, service, url))
        if region not in index:
            raise unknown(f"{service} region", region, index)
        # Unlike "current", a versioned file cannot change while a download resumes.
        path = index[region]
        return OfferFile(site.resolve(path), None if "/current/" in path else path)

    def or_stale(self, what: str, stale: Entry | None, fetch: Callable[[], Any]) -> Any:
        """What `fetch` returns, or the cached value if the caller has allowed that."""
        if self.offline:
            if stale is None:
                raise NotCached(f"offline, and the cache does not have {what}: run once online")
            return stale.value
        try:
            return fetch()
        except (OSError, sp.Error) as error:
            if stale is None or not self.stale_ok or isinstance(error, SelectionError):
                raise
            warnings.warn(f"using {what} from the cache: {error}", OfferWarning, stacklevel=2)
            return stale.value

    def _region_index(self, site: Site, service: str) -> dict[str, str] | None:
        url = site.region_index(service)
        return self._index(url, "$.regions.*.currentVersionUrl", f"the regions of {service}")

    def _index(self, url: str, path: str, what: str) -> dict[str, str] | None:
        """One field of each entry of an index, by name, or None if there is no such index."""
        if url not in self._indexes:
            cached = self.cache.get(url, dict[str, str] | None)

            def fetch() -> dict[str, str] | None:
                can_do_without = bool(self.stale_ok and cached and cached.value)
                index = self._download_index(url, path, can_do_without)
                if cached is None or (index and index != cached.value):
                    self.cache.put(url, Entry(None, index))
                return index

            self._indexes[url] = self.or_stale(what, cached, fetch)
        return self._indexes[url]

    def _download_index(self, url: str, path: str, can_do_without: bool) -> dict[str, str] | None:
        from requests import HTTPError

        patience = _IMPATIENT if can_do_without else {}
        try:
            with closing(sp.chunks(url, session=self._session, **patience)) as body:
                matches: Iterator[Any] = sp.select(body, {"entry": (path, str)})
                return {match.path[1]: match.value for match in matches}
        except HTTPError as error:
            if can_do_without or not _is_missing(error.response):
                raise
        return None

    def _etag(self, site: Site, service: str, url: str) -> str | None:
        import requests

        # Any failure is left to the download, which retries and reports it.
        with suppress(requests.RequestException):
            response = (self._session or requests).head(url, timeout=5, allow_redirects=True)
            if _is_missing(response):
                self._check_service(site, service)
            return response.headers.get("ETag") if response.ok else None
        return None

    def _check_service(self, site: Site, service: str) -> None:
        if "SavingsPlan" in service:
            raise SelectionError(
                f"{service} is published as Savings Plans files, which are not read"
            )
        with suppress(OfferError):
            if service not in (known := self.services(site)):
                raise unknown("service", service, known)


def _is_missing(response: Any) -> bool:
    # S3 answers 403 for a file that does not exist, unless one may list the bucket.
    return response is not None and response.status_code in (403, 404)


def services(*, region: str | None = None, **options: Unpack[Options]) -> list[str]:
    """The codes of all services. `region` only chooses between China and the rest of the world.

    Takes the options of `instance_types`, and raises the same errors.
    """
    catalog = Catalog(options)
    return catalog.services(catalog.site(region))


def regions(
    service: str = "AmazonEC2", *, region: str | None = None, **options: Unpack[Options]
) -> list[str]:
    """The regions, Local Zones and Wavelength Zones that have an offer file for a service.

    `region` only chooses between China and the rest of the world. Takes the options of
    `instance_types`, and raises the same errors.
    """
    catalog = Catalog(options)
    return catalog.regions(catalog.site(region), service)
