# The server, with the shipped models. See docs/serving.md.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml setup.cfg README.md LICENSE ./
COPY keras_transformer keras_transformer
COPY saved_models saved_models
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir '.[grpc]'

FROM python:3.11-slim
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
RUN useradd --create-home --uid 1000 translator
USER 1000
WORKDIR /home/translator
EXPOSE 8501
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/health', timeout=5)"]
ENTRYPOINT ["keras-transformer", "serve", "--host", "0.0.0.0"]
CMD ["--model", "en-zh", "--model", "zh-en"]
