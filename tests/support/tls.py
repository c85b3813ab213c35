"""A door with mutual TLS in front of a loopback port, since Temporal's development server has none."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

from tests.support.temporal import LOOPBACK
from tests.support.world import outside_program


def certificate(folder, name):
    """Self-signed, so it is its own authority. Returns the paths of the certificate and its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    argv = [outside_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    argv += ["-nodes", "-subj", f"/CN={name}", "-keyout", key, "-out", cert]
    argv += ["-addext", f"subjectAltName=IP:{LOOPBACK}", "-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run(argv, check=True, capture_output=True)
    return str(cert), str(key)


async def _pump(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


@contextmanager
def tls_door(folder, port):
    """Yields the client settings with which one gets through."""
    (own, own_key), (guest, guest_key) = certificate(folder, "server"), certificate(folder, "client")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=guest)
    context.load_cert_chain(own, own_key)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])

    async def relay(reader, writer):
        behind = await asyncio.open_connection(LOOPBACK, port)
        await asyncio.gather(_pump(reader, behind[1]), _pump(behind[0], writer))

    with asyncio.Runner() as runner:
        door = runner.run(asyncio.start_server(relay, LOOPBACK, 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield {
                "TEMPORAL_ADDRESS": f"{LOOPBACK}:{door.sockets[0].getsockname()[1]}",
                "TEMPORAL_TLS_SERVER_CA_CERT_PATH": own,
                "TEMPORAL_TLS_CLIENT_CERT_PATH": guest,
                "TEMPORAL_TLS_CLIENT_KEY_PATH": guest_key,
            }
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            door.close()
