FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY requirements.lock .
RUN uv venv /opt/callqa && uv pip install --python /opt/callqa --compile-bytecode --no-cache -r requirements.lock
COPY . .
RUN uv pip install --python /opt/callqa --compile-bytecode --no-cache --no-deps .

FROM python:3.11-slim
RUN useradd --system --uid 10001 --create-home callqa \
    && install -d -o callqa /var/lib/callqa /var/cache/callqa
COPY --from=build /opt/callqa /opt/callqa
ENV PATH=/opt/callqa/bin:$PATH CALLQA_DATA_DIR=/var/lib/callqa CALLQA_CACHE_DIR=/var/cache/callqa
USER callqa
EXPOSE 8000
ENTRYPOINT ["callqa"]
CMD ["web", "--host", "0.0.0.0"]
