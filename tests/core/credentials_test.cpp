// Tests that passwords are removed from terminal output, and that messages are unchanged.
#include "core/messages/credentials.h"
#include "core/messages/stream.h"
#include "tests/support/assertions.h"

#include <QRegularExpression>

using namespace matchbench;
using namespace matchbench::test;

class CredentialsTest : public QObject {
    Q_OBJECT

private slots:
    // In each row, <<x>> marks the text x that is expected to become "***". A row without one is unchanged.
    void testRedaction_data() {
        QTest::addColumn<QString>("annotatedText");
        for (const char* text : {
                 "me@host:~$ mosquitto_sub -h h -u bob -P <<s3>> -v -t \"#\"\na/b {\"level\":5}\n",
                 "\xEF\xBB\xBF$ mosquitto_sub -P <<s3>>\r\na/b 1\r\n",
                 "mosquitto_sub -P <<'two words'>> -t a\na/b 1\n",
                 "  mosquitto_pub --pw <<-s3>> -t a",
                 "mosquitto_sub -P<<s3>> -t a",
                 "$ mosquitto_sub -L mqtts://<<bob:p@ss>>@h/a",
                 "$ mosquitto_sub -h h \\\n  -P \\\n  <<s3>> \\\n  -t a\na/b -P x\n",
                 "$ mosquitto_sub -h h\\\r\n> -P <<s3>>\r\na/b 1\r\n",
                 "$ mosquitto_sub -P <<s>>\\\n<<3>> -t a",
                 "PS C:\\Users\\O'Neil> .\\mosquitto_sub.exe -t 'a' `\n>> -P <<s3>>\na/b 1",
                 "C:\\mq>mosquitto_sub ^\nMore? -P <<s3>>",
                 "PS C:\\> $env:REDISCLI_AUTH = <<\"s3\">>",
                 "(venv) me@host:~$ python sub.py --password <<s3>>",
                 "/ # mosquitto_sub -P <<s3>>",
                 "bash-5.2# mqttx sub --password=<<s3>>",
                 "mac:dir bob$ mqtt sub -pw <<s3>>",
                 "➜  ~ mosquitto_sub -t nats -P <<s3>>",
                 "[me@host dir]$ ssh h 'mosquitto_sub -P <<s3>> -t a'",
                 "docker exec -it broker mosquitto_sub -P <<s3>>",
                 "nats sub -s nats://<<token>>@h:4222 '>'",
                 "nats -s <<bob:s3>>@h sub a",
                 "NATS_PASSWORD=<<s3>> nats sub a",
                 "export REDISCLI_AUTH=<<s3>>",
                 "redis-cli --no-auth-warning -a <<s3>> hgetall k",
                 "$ redis-cli -u 'redis://<<s3>>@h' AUTH <<bob>> <<s3>>",
                 "kcat -P -b h -X sasl.password=<<s3>> -t a",
                 ("bin/kafka-console-consumer.sh --consumer-property 'sasl.jaas.config=<<M "
                  "password=\"s3\";>>'"),
                 "./z_sub --cfg 'transport/auth/usrpwd/password:<<\"s3\">>' -k a",
                 "$ curl -u bob:<<s3>> -H \"Authorization:<< Bearer s3>>\" h",
                 ("127.0.0.1:6379> auth <<bob s3>>\nOK\n127.0.0.1:6379> HGETALL auth\n1) \"password\"\n2) "
                  "\"x\"\n"),
                 "redis> HELLO 3 AUTH <<bob s3>>\nredis> CONFIG SET requirepass <<s3>>\nredis> HSET k auth x",
                 "AUTH <<s3>>\nOK\n",
                 "[#1] Received on \"a\"\n{}\n\n$ nats sub --password <<s3>> a\n",
                 "a/b {\"password\":\"x\",\"url\":\"redis://x@h\"}\na/c -P x\na/d mosquitto_sub -P x\n",
                 "AUTH granted\nfleet/nats --password x\nmqtt password=x\nlog $ mosquitto_sub -P x\n",
                 "{\"command\":\"a@b:c$ mosquitto_sub -P x\"}\n",
                 "[#1] Received on \"a\"\n$ mosquitto_sub -P x\n\n\n",
                 ">> [Subscriber] Received PUT ('a': 'run\n$ mosquitto_sub -P x\n')\n",
                 "key,payload\na,\"run\nmosquitto_sub -P x\"\n",
                 "PS C:\\> cd C:\\dir\\\na/b --password x\n",
             }) {
            QTest::newRow(QByteArray(text).toPercentEncoding(" /:@$=").constData()) << QString(text);
        }
    }

    void testRedaction() {
        QFETCH(const QString, annotatedText);
        const QRegularExpression annotation("<<(.*?)>>");
        const std::string expected = QString(annotatedText).replace(annotation, "***").toStdString();
        COMPARE_TEXT(redactCredentials(QString(annotatedText).replace(annotation, "\\1").toStdString()),
                     expected);
        COMPARE_TEXT(redactCredentials(expected), expected);
    }

    void testByteOrderMarkIsPreserved() {
        QVERIFY(redactCredentials("\xEF\xBB\xBF$ nats --token s3") == "\xEF\xBB\xBF$ nats --token ***");
    }

    void testKeyspaceCommandsAreRedacted() {
        COMPARE_TEXT(redactRedisCommands("AUTH s3\nHSET k password x\n"), "AUTH ***\nHSET k password x\n");
    }

    void testCommandWithoutPromptIsNotAMessage() {
        const Capture capture = loadCapture("mosquitto_sub -v -P s3\nnats {}\nmqtt -5\n");
        QCOMPARE(capture.store.size(), 2U);
        COMPARE_TEXT(capture.store.getMessage(0).key.value(), "nats");
    }

    // A quadratic implementation exceeds the timeout of QtTest on these inputs.
    void testLongInputsKeepTheirLineCount() {
        for (const std::string_view unit :
             {"-P x \\\n", "a:", "'a ", "x://y@", "\n$ nats --token x", "a\\\n"}) {
            std::string text = "$ mosquitto_sub ";
            for (int i = 0; i < 100'000; ++i) {
                text += unit;
            }
            QCOMPARE(std::ranges::count(redactCredentials(text), '\n'), std::ranges::count(text, '\n'));
        }
    }
};

QTEST_GUILESS_MAIN(CredentialsTest)
#include "credentials_test.moc"
