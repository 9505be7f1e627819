"""Imports much of the standard library, as a large application does when it starts."""

import importlib

MODULES = """argparse asyncio bz2 concurrent.futures configparser csv ctypes dataclasses decimal
difflib doctest email.mime.multipart fractions ftplib gzip hashlib html.parser http.server imaplib
inspect ipaddress json logging.handlers lzma mailbox multiprocessing.pool pathlib pdb pickle pydoc
smtplib sqlite3 ssl statistics subprocess tarfile tempfile tomllib typing unittest.mock
urllib.request uuid xml.dom.minidom xml.etree.ElementTree xmlrpc.client zipfile zoneinfo"""

for name in MODULES.split():
    importlib.import_module(name)
