FROM python:3.11-slim

# "cpu", or one of PyTorch's CUDA builds, such as "cu130".
ARG TORCH=cpu

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /src

# Dependencies come before the source, so that changing the source does not install them again.
COPY constraints.txt pyproject.toml ./
RUN pip install --constraint constraints.txt --no-deps \
        --index-url "https://download.pytorch.org/whl/${TORCH}" torch
RUN python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
e = p['optional-dependencies']; print(*p['dependencies'], *e['nats'], *e['metrics'], sep='\n')" \
        > requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt

COPY README.md LICENSE ./
COPY adapters adapters
COPY bot bot
COPY core core
RUN pip install --no-deps . \
    && useradd --uid 10001 --home-dir /data wittiest \
    && install --directory --owner wittiest --mode 700 /data

# The database is /data/wittiest/wittiest.db, and /data/config.toml is read if it is there.
ENV XDG_DATA_HOME=/data HF_HOME=/data/models
USER wittiest
WORKDIR /data
VOLUME /data
ENTRYPOINT ["wittiest"]
CMD ["run"]
