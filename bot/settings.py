"""The operator's settings, from the environment or `.env`."""

import re
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from checkpoints.store import Store
from engines.protocol import UserError


def _commas(value: Any) -> Any:
    return (
        [part.strip() for part in re.split("[,，]", value) if part.strip()]
        if isinstance(value, str)
        else value
    )


Ids = Annotated[frozenset[int], NoDecode, BeforeValidator(_commas)]
WordList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_commas)]
_WEB = r"^https?://[^\s/]+\S*$"


class Settings(BaseSettings):
    """Each description completes the sentence "Set it to ..."."""

    model_config = SettingsConfigDict(
        env_prefix="NIGHTQUILL_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
    )

    token: SecretStr | None = Field(
        None, description="the token from @BotFather, such as 123456:ABC-xyz"
    )
    admins: Ids = Field(
        frozenset(), description="the operators' numeric user ids, with commas between"
    )
    home: Path = Field(user_data_path("nightquill"), description="a folder for the bot's data")
    redis_url: str | None = Field(
        None, pattern=r"^(rediss?|unix)://", description="a URL such as redis://127.0.0.1:6379/0"
    )
    store_url: str | None = Field(
        None, description="a folder, or a URL such as s3://bucket/nightquill"
    )
    api_url: str = Field(
        "https://api.telegram.org",
        pattern=_WEB,
        description="a Bot API server, such as http://127.0.0.1:8081",
    )
    webhook_url: str | None = Field(
        None, pattern=_WEB, description="the public https URL that Telegram should post to"
    )
    webhook_port: int = Field(
        8080, ge=1, le=65535, description="the port that the webhook listens on"
    )
    webhook_host: str = Field("127.0.0.1", description="the address that the webhook listens on")
    corpus_mirror: Path | None = Field(
        None, description="a folder that holds the corpora as OWNER/REPOSITORY/PATH"
    )
    retrain_cron: str = Field(
        "30 3 * * *", description="five cron fields, such as 30 3 * * *, or to off"
    )
    timezone: ZoneInfo = Field(ZoneInfo("UTC"), description="a zone name, such as Asia/Shanghai")
    retrain_minutes: float = Field(
        10, gt=0, description="the minutes that one training job may take"
    )
    local_worker: bool = Field(True, description="true, or to false if workers run elsewhere")
    keep_versions: int = Field(
        5, ge=2, description="how many versions of each model to keep, 2 or more"
    )
    allowed: Ids = Field(
        frozenset(),
        description="the numeric ids of the only users and groups to serve, with commas between",
    )
    blocked_words: WordList = Field((), description="words to refuse, with commas between")
    quota: int = Field(20, ge=1, description="how many requests one user may make in a minute")
    backlog: int = Field(5000, ge=1, description="how many requests may wait in all")
    metrics_port: int | None = Field(
        None, ge=1, le=65535, description="a port for health checks and metrics"
    )
    metrics_host: str = Field(
        "127.0.0.1", description="the address that health checks and metrics listen on"
    )
    log_level: str = Field(
        "INFO",
        pattern="(?i)^(DEBUG|INFO|WARNING|ERROR)$",
        description="DEBUG, INFO, WARNING or ERROR",
    )

    @field_validator("token")
    @classmethod
    def _token(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
            raise ValueError
        return token

    @field_validator("home", "corpus_mirror")
    @classmethod
    def _folder(cls, folder: Path | None) -> Path | None:
        if folder and folder.is_file():
            raise ValueError
        return folder and folder.expanduser().resolve()

    @field_validator("retrain_cron")
    @classmethod
    def _cron(cls, line: str) -> str:
        from bot.cron import Cron

        if line != "off" and Cron(line, ZoneInfo("UTC")).after(0) == float("inf"):
            raise ValueError
        return line

    def store(self) -> Store:
        try:
            return Store(self.store_url or str(self.home), self.keep_versions)
        except ImportError as error:
            raise UserError(
                "NIGHTQUILL_STORE_URL needs a driver. For S3, install the s3 extra."
            ) from error
        except ValueError as error:
            raise _wrong("store_url") from error


def _wrong(name: str) -> UserError:
    return UserError(
        f"NIGHTQUILL_{name.upper()} is wrong. Set it to {Settings.model_fields[name].description}."
    )


def load() -> Settings:
    try:
        return Settings()  # type: ignore[call-arg]
    except ValidationError as error:
        raise _wrong(str(error.errors()[0]["loc"][0])) from None
    except UnicodeError:
        raise UserError(".env is not in UTF-8. Save it again as UTF-8.") from None
