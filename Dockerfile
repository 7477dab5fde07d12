FROM python:3.14-slim-trixie AS build

WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/stumpwise \
    && pip --python /opt/stumpwise/bin/python install --no-cache-dir \
        --constraint constraints.txt ".[onnx]" \
    && NUMBA_CACHE_DIR=/var/cache/stumpwise /opt/stumpwise/bin/stumpwise compile


FROM python:3.14-slim-trixie

RUN useradd --uid 10001 --no-log-init --home-dir /data --shell /usr/sbin/nologin stumpwise \
    && install --directory --owner 10001 --mode 700 /data
COPY --from=build /opt/stumpwise /opt/stumpwise
COPY --from=build --chown=10001 /var/cache/stumpwise /var/cache/stumpwise

ENV PATH=/opt/stumpwise/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/stumpwise \
    STUMPWISE_DATABASE_URL=sqlite:////data/stumpwise.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["stumpwise"]
CMD ["serve", "--host", "0.0.0.0"]
