// Tests the window against real brokers: connecting, watching, saving, publishing and probing.
#include "core/assist/key_tree.h"
#include "core/assist/payload_changes.h"
#include "core/sources/broker_url.h"
#include "core/sources/publish.h"
#include "tests/support/broker_servers.h"
#include "tests/ui/window_driver.h"
#include "ui/brokers/broker_options.h"
#include "ui/brokers/connect_dialog.h"
#include "ui/messages/key_tree_panel.h"
#include "ui/messages/message_table.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCommandLineParser>
#include <QDir>
#include <QDirIterator>
#include <QFileDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QSettings>
#include <QToolButton>

#include <format>
#include <map>

using namespace matchbench;
using namespace matchbench::test;

#define TRY_VERIFY_TEXT(text, substring)                                                                     \
    QTRY_VERIFY2_WITH_TIMEOUT((text).contains(substring), qPrintable(text), 20'000)

class WindowBrokersTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_homeDirectory;

    static QString getKeys(const WindowDriver& driver) {
        return driver.getColumnTexts("messageTable", ui::MessageModel::KeyColumn).join(' ');
    }
    static QString getSources(const WindowDriver& driver) {
        return driver.getColumnTexts("sourceList", 0).join('\n');
    }
    static ui::LiveInputs& getLiveInputs(WindowDriver& driver) {
        return driver.window.getSession().getSamples().getLiveInputs();
    }
    static bool isConnected(WindowDriver& driver) {
        const auto& inputs = getLiveInputs(driver).getInputs();
        return !inputs.empty() && std::ranges::all_of(inputs, [](const auto& input) {
            const auto& status = input->getLatestSnapshot().brokerStatus;
            return !status || status->state == ConnectionState::Connected;
        });
    }
    static ui::StartupOptions makeStartup(const BrokerServer& broker, const std::string& rule = "a/#") {
        return {.ruleText = rule, .brokers = {{broker.settings}}};
    }
    static void publishText(const BrokerServer& broker, const std::string& key, const std::string& payload,
                            const std::vector<MetadataField>& metadata = {}) {
        const auto result = publishMessage(
            broker.settings,
            {.key = key, .payloadKind = PayloadKind::Text, .payload = payload, .metadata = metadata});
        VERIFY_THAT(result.has_value(), result ? "" : result.error().message);
    }
    static void publishLines(const BrokerServer& broker, std::size_t lineCount) {
        std::string lines;
        for (std::size_t i = 0; i < lineCount; ++i) {
            lines += std::format("{}\n", i);
        }
        QCOMPARE(runProgram("mosquitto_pub",
                            {"-h", "127.0.0.1", "-p", broker.server.getPort(), "-t", "a/n", "-l"}, lines)
                     .exitCode,
                 0);
    }
    static void connectThroughDialog(WindowDriver& driver, const std::map<QString, QString>& fieldTexts) {
        WindowDriver::onNextDialog([fieldTexts](QWidget& dialog) {
            for (const auto& [name, text] : fieldTexts) {
                dialog.findChild<QLineEdit*>(name)->setText(text);
            }
            static_cast<QDialog&>(dialog).accept();
        });
        driver.clickWidget("connectBroker");
    }
    static void selectInNextFileDialog(const QString& path) {
        WindowDriver::onNextDialog([path](QWidget& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path);
            static_cast<QDialog&>(dialog).accept();
        });
    }
    static void selectRow(WindowDriver& driver, int row) {
        auto& table = driver.findWidget<ui::MessageTable>("messageTable");
        table.setCurrentIndex(table.model()->index(row, ui::MessageModel::KeyColumn));
        WindowDriver::waitUntilIdle();
    }
    static QString getKeyData(const WindowDriver& driver, std::string_view key, int role) {
        const auto* model = static_cast<ui::KeyTreeModel*>(driver.findWidget<QTreeView>("keyTree").model());
        return model->getStatistics() ? model->findKeyIndex(key).data(role).toString() : QString();
    }

private slots:
    void init() { WindowDriver::isolateUserData(m_homeDirectory.filePath(QTest::currentTestFunction())); }

    void testPayloadChanges_data() {
        QTest::addColumn<QString>("capture");
        QTest::addColumn<QString>("expected");
        QTest::newRow("nested, added and removed fields")
            << "a {\"p\":{\"x\":1},\"t\":[1,2],\"gone\":null}\nb {}\na {\"p\":{\"x\":2},\"t\":[1,2,3]}\n"
            << "gone:null>- p.x:1>2 t[2]:->3 ";
        QTest::newRow("order and whitespace are no change") << "a {\"x\":1,\"y\":2}\na {\"y\": 2, \"x\": 1}\n"
                                                            << "";
        QTest::newRow("a number differs from its string") << "a {\"x\":1}\na {\"x\":\"1\"}\n" << "x:1>\"1\" ";
        QTest::newRow("text is compared whole") << "a/b on\na/b off\n" << ":on>off ";
        QTest::newRow("another key is not compared") << "a {}\nb {}\n" << "none";
    }
    void testPayloadChanges() {
        QFETCH(QString, capture);
        QFETCH(QString, expected);
        const Store store = loadCapture(capture.toStdString(), {"lines"}).store;
        const std::size_t row = store.size() - 1;
        const auto previousRow = findPreviousRowWithKey(store, 0, row);
        std::string actual = previousRow ? "" : "none";
        if (previousRow) {
            for (const PayloadChange& change :
                 comparePayloads(store.getMessage(*previousRow), store.getMessage(row), 10).changes) {
                actual += std::format("{}:{}>{} ", change.path, change.oldValue.value_or("-"),
                                      change.newValue.value_or("-"));
            }
            QVERIFY(!findPreviousRowWithKey(store, *previousRow + 1, row));
        }
        QCOMPARE(toQString(actual), expected);
    }

    void testLiveKeyTreeEqualsRebuiltTreeAndStaysBounded() {
        const auto countKeys = [](const KeyTree& tree) {
            std::map<std::string, std::uint32_t> counts;
            for (std::vector<KeyTree::NodeId> stack{KeyTree::rootId}; !stack.empty();) {
                const auto children = tree.getChildren(stack.back());
                stack.pop_back();
                for (const KeyTree::NodeId child : children) {
                    counts[tree.getKey(child)] = tree.getNode(child).messageCount;
                    stack.push_back(child);
                }
            }
            return counts;
        };
        Store store;
        std::shared_ptr<const KeyTree> tree;
        for (int step = 0; step < 200; ++step) {
            store.append(loadCapture(std::format("a/{} {{}}\nb/{}/c {{}}\n", step % 7, step)).store);
            store.evictOldestBlocks(10, SIZE_MAX);
            tree = KeyTree::buildLive(store, '/', tree.get());
            QVERIFY(countKeys(*tree) == countKeys(*KeyTree::build(store, '/')));
            QVERIFY(tree->getNodeCount() < 50);
        }
    }

    void testBrokerOptions_data() {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("expected");
        QTest::newRow("URL with options")
            << "f.txt mqtt://u@127.0.0.1 --subscribe a --subscribe b --max-messages 3"
            << "mqtt://u@127.0.0.1:1883 2 3";
        QTest::newRow("certificate enables TLS")
            << "mqtt://127.0.0.1:1 --cacert c.pem" << "mqtts://127.0.0.1:1 0 0";
        QTest::newRow("option without URL") << "f.txt --subscribe a" << "--subscribe requires a broker URL.";
        QTest::newRow("zero count") << "mqtt://127.0.0.1 --max-messages 0"
                                    << "--max-messages must be a positive integer, found \"0\".";
        QTest::newRow("NaN duration") << "mqtt://127.0.0.1 --duration nan"
                                      << "--duration must be a positive number of seconds, found \"nan\".";
    }
    void testBrokerOptions() {
        QFETCH(QString, arguments);
        QFETCH(QString, expected);
        QCommandLineParser parser;
        ui::addBrokerOptions(parser);
        QVERIFY(parser.parse(("matchbench " + arguments).split(' ')));
        const auto requests = ui::parseBrokerOptions(parser);
        QCOMPARE(requests ? toQString(std::format("{} {} {}", formatBrokerUrl(requests->at(0).settings),
                                                  requests->at(0).settings.subscriptions.size(),
                                                  requests->at(0).maxMessageCount.value_or(0)))
                          : requests.error(),
                 expected);
    }

    void testErrorsAreDistinctAndPasswordIsNeverStored() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt, {.username = "alice", .password = "s3cret-right"});
        const QString workspacePath = m_homeDirectory.filePath("saved.matchbench");
        {
            WindowDriver driver;
            connectThroughDialog(driver, {{"host", "127.0.0.1"}, {"port", QString::number(findFreePort())}});
            TRY_VERIFY_TEXT(getSources(driver), "port closed");
            QCOMPARE(driver.getVisibleText("canonical"), "");
            QCOMPARE(driver.findWidget<QComboBox>("dialect").currentText(),
                     toQString(findDialect("mqtt")->title));
            connectThroughDialog(driver, {{"port", broker.server.getPort()},
                                          {"user", "alice"},
                                          {"secret", "s3cret-wrong"},
                                          {"profileName", "edge"}});
            TRY_VERIFY_TEXT(getSources(driver), "credentials refused");
            QVERIFY(driver.getVisibleText("notice").contains("enter the credentials"));
            QVERIFY(!driver.getVisibleText("notice").contains("s3cret"));
            connectThroughDialog(driver, {{"secret", "s3cret-right"}});
            TRY_VERIFY_TEXT(getSources(driver), "edge\nMQTT · connected");
            QVERIFY(!getSources(driver).contains("credentials refused"));
            publishText(broker, "a/saved", "{}");
            QTRY_COMPARE(getKeys(driver), "a/saved");
            const auto listFiles = [this] {
                QStringList paths;
                for (QDirIterator files(m_homeDirectory.path(), QDir::Files | QDir::Hidden,
                                        QDirIterator::Subdirectories);
                     files.hasNext();) {
                    paths += files.next();
                }
                return paths;
            };
            QTRY_VERIFY(std::ranges::any_of(listFiles().filter("/recovery/"), [](const QString& path) {
                return QFile::exists(path) && readFileContent(path).contains("a/saved");
            }));
            selectInNextFileDialog(workspacePath);
            driver.triggerAction("Save");
            QSettings().sync();
            for (const QString& path : listFiles()) {
                QFile file(path);
                QVERIFY2(!file.open(QIODevice::ReadOnly) || !file.readAll().contains("s3cret"),
                         qPrintable(path));
            }
        }
        WindowDriver driver({.filePaths = {workspacePath}});
        QCOMPARE(getKeys(driver), "a/saved");
        QVERIFY(getLiveInputs(driver).getInputs().empty());
        const ui::BrokerProfile profile = ui::ConnectDialog(std::nullopt, nullptr).getProfile();
        QCOMPARE(profile.name, "edge");
        COMPARE_TEXT(formatBrokerUrl(profile.settings), formatBrokerUrl(broker.settings));
        QVERIFY(profile.settings.password.empty());
    }

    void testPrefilledSecretIsClearedForAnotherServer() {
        const BrokerSettings settings{.host = "127.0.0.1", .port = 1, .username = "u", .password = "p"};
        const ui::ConnectDialog dialog(ui::BrokerProfile{.settings = settings}, nullptr);
        QVERIFY(dialog.getProfile().settings == settings);
        dialog.findChild<QLineEdit*>("port")->setText("2");
        QVERIFY(dialog.getProfile().settings.password.empty());
    }

    void testAnotherAddressDoesNotOverwriteSavedProfile() {
        const BrokerSettings settings{.host = "127.0.0.1", .port = 1, .subscriptions = {"a/#"}};
        ui::saveBrokerProfile({.name = "edge", .settings = settings});
        ui::ConnectDialog dialog(std::nullopt, nullptr);
        QCOMPARE(dialog.getProfile().name, "edge");
        QVERIFY(dialog.getProfile().settings == settings);
        dialog.findChild<QLineEdit*>("host")->setText("nats://127.0.0.1:2");
        dialog.accept();
        QVERIFY(dialog.getProfile().name.isEmpty());
        QVERIFY(dialog.getProfile().settings.subscriptions.empty());
    }

    void testSecretUsernameIsNotPrefilled() {
        BrokerSettings settings{
            .protocol = BrokerProtocol::Nats, .host = "127.0.0.1", .port = 1, .username = "s3cret"};
        settings.isUsernameSecret = true;
        const ui::ConnectDialog dialog(ui::BrokerProfile{.settings = settings}, nullptr);
        QVERIFY(dialog.getProfile().settings.username.empty());
    }

    void testProfileStoresAbsoluteCertificatePaths() {
        ui::saveBrokerProfile({.name = "edge", .settings = {.tls = {true, "ca.pem"}}});
        const TlsSettings tls = ui::loadBrokerProfiles().at(0).settings.tls;
        QCOMPARE(toQString(tls.caCertificatePath), QDir::current().absoluteFilePath("ca.pem"));
        QVERIFY(tls.clientCertificatePath.empty());
    }

    void testSourcesInterleaveAndRestartMarksGap() {
        SKIP_ON_WINDOWS();
        BrokerServer mqtt(BrokerProtocol::Mqtt);
        const BrokerServer nats(BrokerProtocol::Nats);
        WindowDriver driver({.ruleText = "a/#", .brokers = {{mqtt.settings}, {nats.settings}}});
        QTRY_VERIFY(isConnected(driver));
        publishText(mqtt, "a/1", R"({"level": 87})");
        QTRY_COMPARE(getKeys(driver), "a/1");
        publishText(nats, "n.1", "{}");
        QTRY_COMPARE(getKeys(driver), "a/1 n.1");
        mqtt.server.kill();
        TRY_VERIFY_TEXT(getSources(driver), "reconnecting");
        mqtt.server.start();
        QTRY_VERIFY_WITH_TIMEOUT(isConnected(driver), 20'000);
        publishText(mqtt, "a/1", R"({"level": 12})", {{"qos", "1"}, {"header.unit", "percent"}});
        QTRY_COMPARE(getKeys(driver), "a/1 n.1 a/1");
        QCOMPARE(driver.getVerdictCodes(), "x.x");
        QVERIFY(getSources(driver).contains("1 gap"));
        const auto* model =
            static_cast<ui::MessageModel*>(driver.findWidget<QTableView>("messageTable").model());
        QCOMPARE(model->getGapMarkers().size(), 1U);
        QVERIFY(model->getGapMarkers().at(2).constFirst().startsWith("Gap: disconnected for"));

        selectRow(driver, 2);
        QCOMPARE(driver.getColumnTexts("changeList", 1), QStringList{"87 → 12"});
        QVERIFY(driver.getColumnTexts("payloadTree", 0).contains("header.unit"));
        QTRY_COMPARE(getKeyData(driver, "a/1", ui::KeyTreeModel::LastValueRole), R"({"level":12})");
        QVERIFY(getKeyData(driver, "a/1", ui::KeyTreeModel::RateRole).endsWith("/s"));
        QVERIFY(getKeyData(driver, "a/1", ui::KeyTreeModel::AgeRole).endsWith(" s"));

        driver.clickWidget("sourceAction");
        QVERIFY(getSources(driver).contains("MQTT · disconnected"));
        QCOMPARE(getKeys(driver), "a/1 n.1 a/1");
        driver.clickWidget("sourceAction");
        QTRY_COMPARE(getKeys(driver), "n.1");
        driver.pressKeys(QKeySequence::Undo);
        QTRY_COMPARE(getKeys(driver), "a/1 n.1 a/1");
    }

    void testTableFollowsUntilScrolled() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt);
        WindowDriver driver(makeStartup(broker), false);
        auto& table = driver.findWidget<ui::MessageTable>("messageTable");
        QScrollBar& scrollBar = *table.verticalScrollBar();
        QTRY_VERIFY(isConnected(driver));
        publishLines(broker, 100);
        QTRY_COMPARE(table.model()->rowCount(), 100);
        driver.typeText("#x"); // The diagnostic shrinks the table.
        publishLines(broker, 100);
        QTRY_COMPARE(table.model()->rowCount(), 200);
        QVERIFY(scrollBar.maximum() > 0 && scrollBar.value() == scrollBar.maximum());
        scrollBar.setValue(20);
        publishLines(broker, 100);
        QTRY_COMPARE(table.model()->rowCount(), 300);
        QCOMPARE(scrollBar.value(), 20);
        QVERIFY(driver.findWidget<QWidget>("followMessages").isVisible());
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_End);
        publishLines(broker, 100);
        QTRY_COMPARE(table.model()->rowCount(), 400);
        QCOMPARE(scrollBar.value(), scrollBar.maximum());
    }

    void testEvictionIsCountedAndPreservesTheSelection() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt);
        WindowDriver driver({.ruleText = "a/#"}, false);
        auto& table = driver.findWidget<ui::MessageTable>("messageTable");
        getLiveInputs(driver).connectBroker({broker.settings}, {.maxMessageCount = 3});
        QTRY_VERIFY(isConnected(driver));
        const std::string payload(100'000, 'x'); // Too large for its block to be merged with another.
        const auto publishAndWait = [&](const std::string& key) {
            publishText(broker, key, payload);
            QTRY_VERIFY(getKeys(driver).endsWith(toQString(key)));
        };
        std::ranges::for_each(std::array{"a/1", "a/2", "a/3"}, publishAndWait);
        selectRow(driver, 1);
        publishAndWait("a/4");
        QCOMPARE(getKeys(driver), "a/2 a/3 a/4");
        QCOMPARE(table.getSelectedStoreRows(), RowIndices{0});
        publishAndWait("a/5");
        QVERIFY(table.getSelectedStoreRows().empty());
        QVERIFY(getSources(driver).contains("2 oldest evicted"));
        QTRY_COMPARE(getKeyData(driver, "a", Qt::StatusTipRole), "3");
        QTRY_VERIFY(getKeyData(driver, "a/2", Qt::DisplayRole).isEmpty());
    }

    void testMaxMessagesStopsExactly() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt);
        WindowDriver driver({.brokers = {{.settings = broker.settings, .maxMessageCount = 3}}});
        QTRY_VERIFY(isConnected(driver));
        publishLines(broker, 50);
        TRY_VERIFY_TEXT(getSources(driver), "disconnected");
        QTRY_COMPARE(getKeys(driver), "a/n a/n a/n");
    }

    void testExportAndRepublishAreExact() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt);
        WindowDriver driver(makeStartup(broker));
        QTRY_VERIFY(isConnected(driver));
        const std::vector<std::string> payloads{std::string("\0\xff\n\t\x10", 5), "{ \"n\":\r\n 1.0 }", ""};
        for (const std::string& payload : payloads) {
            publishText(broker, "a/b c", payload, {{"header.h", "1"}, {"header.h", "2"}});
        }
        const auto getStore = [&] { return driver.window.getSession().getSamples().getSampleSet()->store; };
        QTRY_COMPARE(driver.getVerdictCodes(), "xxx");
        for (std::size_t row = 0; row < payloads.size(); ++row) {
            selectRow(driver, static_cast<int>(row));
            driver.triggerAction("Publish the Selected Message…");
            QVERIFY(driver.getVisibleText("sendSummary")
                        .contains(toQString("\"a/b c\" to " + formatBrokerUrl(broker.settings))));
            QTest::keyClick(&driver.findWidget<QLineEdit>("key"), Qt::Key_Return); // Must not publish.
            QVERIFY(driver.getVisibleText("sendStatus").isEmpty());
            driver.clickWidget("send");
            QTRY_COMPARE(getStore().size(), payloads.size() + row + 1);
            QVERIFY(getStore().getMessage(payloads.size() + row).payload == payloads[row]);
            QVERIFY(getStore().getMessage(payloads.size() + row).metadata ==
                    getStore().getMessage(row).metadata);
        }
        QTRY_COMPARE(driver.getVerdictCodes(), "xxxxxx");
        const TemporaryDirectory directory;
        for (const auto& [action, firstRow, rowCount] :
             {std::tuple("Export All Messages…", 0U, 6U), {"Export the Selected Messages…", 2U, 1U}}) {
            const QString path = directory.filePath(QString("%1.jsonl").arg(rowCount));
            selectInNextFileDialog(path);
            driver.triggerAction(action);
            const Store exported = loadCapture(readFileContent(path)).store;
            QCOMPARE(exported.size(), rowCount);
            for (std::size_t row = 0; row < exported.size(); ++row) {
                const Message actual = exported.getMessage(row);
                const Message expected = getStore().getMessage(firstRow + row);
                VERIFY_THAT(std::tie(actual.key, actual.time, actual.payload, actual.metadata) ==
                                std::tie(expected.key, expected.time, expected.payload, expected.metadata),
                            exported.getSource(row));
            }
        }
    }

    void testProbeNamesConfigLine() {
        SKIP_ON_WINDOWS();
        const BrokerServer broker(BrokerProtocol::Mqtt,
                                  {.username = "alice",
                                   .password = "secret",
                                   .permissions = "user alice\ntopic readwrite a/#\ntopic deny a/secret\n"});
        ui::StartupOptions startup = makeStartup(broker);
        startup.filePaths = {broker.directory.filePath("acl")};
        WindowDriver driver(startup);
        QTRY_VERIFY(isConnected(driver));
        driver.triggerAction("Probe…");
        QCOMPARE(driver.findWidget<QLineEdit>("probeRule").text(), "a/#");
        QVERIFY(!driver.findWidget<QWidget>("send").isEnabled());
        for (const auto& [key, outcome] : {std::pair("a/b", "Delivered"), {"a/secret", "Publish refused"}}) {
            driver.findWidget<QLineEdit>("key").setText(key);
            QVERIFY(!driver.findWidget<QWidget>("probeResult").isVisible());
            driver.clickWidget("send");
            QCOMPARE(driver.getVisibleText("predictedOutcome"), outcome);
            QCOMPARE(driver.getVisibleText("actualOutcome"), outcome);
        }
        QCOMPARE(driver.getColumnTexts("probeLines", 0), QStringList{"acl:3: topic deny a/secret"});
    }
};

QTEST_MAIN(WindowBrokersTest)
#include "window_brokers_test.moc"
