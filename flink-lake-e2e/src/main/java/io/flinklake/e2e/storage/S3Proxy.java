package io.flinklake.e2e.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A proxy for an S3 server on loopback, which records each request and injects faults into chosen ones. It forwards raw
 * sockets, because the request's signature covers the Host header. Each connection serves one request.
 */
public final class S3Proxy implements AutoCloseable {
    private static final String END_OF_HEAD = "\r\n\r\n";

    /** The fault that is injected into a request. */
    public enum Fault {
        NONE,
        INTERNAL_ERROR,
        SLOW_DOWN,
        FORBIDDEN,
        /** The server answers, and the connection ends halfway through the body. */
        CUT
    }

    /** A request. {@code range} is the value of its Range header, or empty. */
    public record Request(String method, String target, String range) {}

    /** A request and its outcome. {@code bytes} is the length of the response body. */
    public record Exchange(Request request, Fault fault, long bytes) {}

    private final InetAddress loopback = InetAddress.getLoopbackAddress();
    private final ServerSocket listener = new ServerSocket(0, 256, loopback);
    private final int serverPort;
    private final List<Exchange> exchanges = new ArrayList<>();
    private volatile Function<Request, Fault> faults = request -> Fault.NONE;

    private volatile Duration latency = Duration.ZERO;

    public S3Proxy(S3Server server) throws IOException {
        this.serverPort = server.port();
        inBackground(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Makes each request wait, as on a network. */
    public void delay(Duration time) {
        latency = time;
    }

    public void spoil(Function<Request, Fault> choice) {
        faults = choice;
    }

    /** The exchanges since the last call. */
    public synchronized List<Exchange> drain() {
        List<Exchange> seen = List.copyOf(exchanges);
        exchanges.clear();
        return seen;
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            inBackground(() -> {
                try (client) {
                    client.setTcpNoDelay(true);
                    serve(new BufferedInputStream(client.getInputStream()), client.getOutputStream());
                }
            });
        }
    }

    private void serve(InputStream in, OutputStream out) throws IOException, InterruptedException {
        String head = readHead(in);
        if (!header(head, "Expect").isEmpty()) {
            out.write(("HTTP/1.1 100 Continue" + END_OF_HEAD).getBytes(ISO_8859_1));
        }
        byte[] body = in.readNBytes(Integer.parseInt("0" + header(head, "Content-Length")));
        String[] words = head.split(" ", 3);
        Request request = new Request(words[0], words[1], header(head, "Range"));
        Thread.sleep(latency.toMillis());
        Fault fault = faults.apply(request);
        if (fault != Fault.NONE && fault != Fault.CUT) {
            note(new Exchange(request, fault, 0));
            int status = fault == Fault.SLOW_DOWN ? 503 : fault == Fault.FORBIDDEN ? 403 : 500;
            out.write(closing("HTTP/1.1 " + status + " Spoilt\r\nContent-Length: 0" + END_OF_HEAD));
            return;
        }
        try (Socket server = new Socket(loopback, serverPort)) {
            server.setTcpNoDelay(true);
            server.getOutputStream().write(closing(head));
            server.getOutputStream().write(body);
            InputStream answer = new BufferedInputStream(server.getInputStream());
            String answerHead = readHead(answer);
            byte[] answerBody = request.method().equals("HEAD") ? new byte[0] : readBody(answerHead, answer);
            int size = fault == Fault.CUT ? answerBody.length / 2 : answerBody.length;
            note(new Exchange(request, fault, size));
            out.write(closing(answerHead));
            out.write(answerBody, 0, size);
        }
    }

    private synchronized void note(Exchange exchange) {
        exchanges.add(exchange);
    }

    private static byte[] closing(String head) {
        return head.replaceAll("(?i)\r\n(Connection|Expect):[^\r]*", "")
                .replace(END_OF_HEAD, "\r\nConnection: close" + END_OF_HEAD)
                .getBytes(ISO_8859_1);
    }

    private static String header(String head, String name) {
        Matcher line = Pattern.compile("(?i)\r\n" + name + ": *([^\r]*)").matcher(head);
        return line.find() ? line.group(1) : "";
    }

    /** Reads to the end of the connection only if the body has no stated length, as the server may be slow to close. */
    private static byte[] readBody(String head, InputStream in) throws IOException {
        String length = head.startsWith("HTTP/1.1 204") ? "0" : header(head, "Content-Length");
        return length.isEmpty() ? in.readAllBytes() : in.readNBytes(Integer.parseInt(length));
    }

    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf(END_OF_HEAD, head.length() - END_OF_HEAD.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException | InterruptedException e) {
                // The proxy was closed or a client disconnected. The client sees its own error, so there is nothing to
                // report.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
