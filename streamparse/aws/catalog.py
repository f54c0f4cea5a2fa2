"""The Price List's indexes: which services and regions there are, and each offer's version."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple, Unpack

import streamparse as sp
from streamparse._support.urls import redact_url
from streamparse.aws.cache import Cache, Entry
from streamparse.aws.errors import NotCached, OfferError, OfferWarning, SelectionError, unknown
from streamparse.aws.opening import IMPATIENT
from streamparse.aws.options import Options, check_options, with_options
from streamparse.aws.places import ALL, Regions, to_download
from streamparse.aws.urls import Site


class OfferFile(NamedTuple):
    url: str
    version: str | None  # changes whenever the file does; None where that is unknown
    is_versioned: bool  # If the URL names the version. If not, `version` is an ETag.


class Catalog:
    """The indexes, as the options allow them to be read, each once.

    Methods are `impatient` where the caller has a cached result to fall back on.
    """

    def __init__(self, options: Options) -> None:
        check_options(options)
        self.cache = Cache(options.get("cache", True))
        self.offline = options.get("offline", False)
        self.stale_ok = options.get("stale_ok", False)
        self._endpoint = options.get("endpoint")
        self._session = options.get("session")
        self._indexes: dict[str, dict[str, str] | None] = {}
        self._outages: dict[str, OSError] = {}  # by endpoint

    def site(self, region: str | None) -> Site:
        return Site(region, self._endpoint)

    def services(self, site: Site) -> list[str]:
        url = site.service_index()
        index = self._index(site, url, "$.offers.*.offerCode", "the list of services", False)
        if index is None:
            raise OfferError("the endpoint has no index of services: is it a Price List mirror?")
        return sorted(index)

    def regions(self, site: Site, service: str) -> list[str]:
        index = self._region_index(site, service, False)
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

    def locate(self, service: str, region: str, *, impatient: bool = False) -> OfferFile:
        site = self.site(region)
        index = self._region_index(site, service, impatient)
        if index is not None and region not in index:
            raise unknown(f"{service} region", region, index)
        # Unlike "current", a versioned file cannot change while a download resumes.
        if index and "/current/" not in index[region]:
            return OfferFile(site.resolve(index[region]), index[region], True)
        # A mirror may have nothing but the current files.
        url = site.resolve(index[region]) if index else site.offer(service, region)
        return OfferFile(url, self._etag(site, service, url, impatient), False)

    def or_stale(self, site: Site, what: str, stale: Entry | None, fetch: Callable[[], Any]) -> Any:
        """What `fetch` returns, or the cached value if the caller has allowed that."""
        if self.offline:
            if stale is None:
                raise NotCached(f"offline, and the cache does not have {what}: run once online")
            return stale.value
        if stale is None or not self.stale_ok:
            return fetch()
        # An endpoint that hangs is waited for once, not once for each region.
        failure: Exception | None = self._outages.get(site.endpoint)
        if failure is None:
            try:
                return fetch()
            except (OSError, sp.Error) as error:
                failure = error
                if isinstance(error, OSError) and getattr(error, "response", None) is None:
                    self._outages[site.endpoint] = error
        warnings.warn(f"using {what} from the cache: {failure}", OfferWarning, stacklevel=2)
        return stale.value

    def _region_index(self, site: Site, service: str, impatient: bool) -> dict[str, str] | None:
        url, what = site.region_index(service), f"the regions of {service}"
        return self._index(site, url, "$.regions.*.currentVersionUrl", what, impatient)

    def _index(
        self, site: Site, url: str, path: str, what: str, impatient: bool
    ) -> dict[str, str] | None:
        """One field of each entry of an index, by name, or None if there is no such index."""
        if url in self._indexes:
            return self._indexes[url]
        cached = self.cache.get(url, dict[str, str] | None)
        can_do_without = bool(self.stale_ok and cached and cached.value)

        def fetch() -> dict[str, str] | None:
            from requests import HTTPError

            try:
                index = self._download_index(url, path, what, impatient or can_do_without)
            except HTTPError as error:
                if can_do_without or not _is_missing(error.response):
                    raise
                index = None
            if cached is None or (index and index != cached.value):
                self.cache.put(url, Entry(None, index))
            return index

        self._indexes[url] = self.or_stale(site, what, cached, fetch)
        return self._indexes[url]

    def _download_index(self, url: str, path: str, what: str, impatient: bool) -> dict[str, str]:
        patience = IMPATIENT if impatient else {}
        with closing(sp.chunks(url, session=self._session, **patience)) as body:
            matches: Iterator[Any] = sp.select(body, {"entry": (path, str)}, missing_ok=True)
            if index := {match.path[1]: match.value for match in matches}:
                return index
        raise OfferError(f"the endpoint's index has no entries, where {what} should be")

    def _etag(self, site: Site, service: str, url: str, impatient: bool) -> str | None:
        import requests

        if impatient and site.endpoint in self._outages:
            return None
        try:
            response = (self._session or requests).head(
                url,
                # As the download asks: a server may tag a compressed body differently.
                headers={"Accept-Encoding": "identity"},
                timeout=IMPATIENT["timeout"],
                allow_redirects=True,
            )
        except requests.RequestException as error:
            if impatient:  # requests' own message can quote a secret in the URL.
                raise type(error)(f"{redact_url(url)}: {type(error).__name__}") from None
            return None  # It is left to the download, which retries and reports it.
        if _is_missing(response) and not impatient:
            self._check_service(site, service)
        return response.headers.get("ETag") if response.ok else None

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


@with_options
def services(*, region: str | None = None, **options: Unpack[Options]) -> list[str]:
    """The codes of all services. `region` only chooses between China and the rest of the world.

    Takes the options of `instance_types`, and raises the same errors.
    """
    catalog = Catalog(options)
    return catalog.services(catalog.site(region))


@with_options
def regions(
    service: str = "AmazonEC2", *, region: str | None = None, **options: Unpack[Options]
) -> list[str]:
    """The regions, Local Zones and Wavelength Zones that have an offer file for a service.

    `region` only chooses between China and the rest of the world. Takes the options of
    `instance_types`, and raises the same errors.
    """
    catalog = Catalog(options)
    return catalog.regions(catalog.site(region), service)
