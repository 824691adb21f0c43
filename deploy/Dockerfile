FROM python:3.12-slim

# git and ssh check briefs against their repositories.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv \
    && useradd --create-home --uid 1000 onmyradar \
    && install --directory --owner onmyradar --mode 700 /data

WORKDIR /src
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY onmyradar onmyradar
COPY templates templates
COPY static static
RUN UV_PROJECT_ENVIRONMENT=/app uv sync --locked --no-dev --extra semantic --no-editable --compile-bytecode --no-cache

ENV PATH=/app/bin:$PATH ONMYRADAR_HOME=/data PYTHONUNBUFFERED=1
USER onmyradar
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["onmyradar", "serve", "--host", "0.0.0.0"]
